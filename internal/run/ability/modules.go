package ability

import "context"

// A ModuleRefuser is a connection whose target runs none of Ansible's modules. It is asked
// before anything is sent, and whether or not the controller has the module.
type ModuleRefuser interface {
	// RefuseModule returns the error with which the task fails, which is never nil.
	RefuseModule(ctx context.Context, m Module) error
}

// A Module is a call of one of Ansible's modules.
type Module struct {
	// Name is as in a playbook, and Args are evaluated.
	Name string
	Args map[string]any
	// Foreign reports that the name leads to a module of the project or of a collection, not to ansible-core's.
	Foreign bool
	// Action is the name of the task's own action, which may have handed its work on, as package does.
	Action string
	// Reason, if not nil, is why the native action of the same name has left the work to the module.
	Reason error
}
