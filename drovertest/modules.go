package drovertest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/drover/drover/drovertest/internal/modspec"
	"github.com/drover/drover/internal/run/ability"
	"github.com/drover/drover/internal/run/plugins"
	"github.com/drover/drover/internal/run/scope"
)

var _ ability.ModuleRefuser = (*fakeConn)(nil)

// RefuseModule fails the test as well as the task, which is neither retried nor judged.
func (c *fakeConn) RefuseModule(ctx context.Context, m ability.Module) error {
	task := ability.CallerOf(ctx).Task
	text := fmt.Sprintf("drovertest: the task %q needs Ansible's module %s, which the fake host %s cannot run: "+
		"stub it, with the key %q in Stubs.Actions or %[1]q in Stubs.Tasks", task, m.Name, c.host.Name, m.Action)
	if fault := vetModule(m, c.host.managerOf(m.Name)); fault != nil {
		// No stub would be called, so none is asked for.
		text = fmt.Sprintf("%v\ndrovertest: the task %q on host %s has arguments that Ansible's module %s would not take", fault, task, c.host.Name, m.Name)
	} else if m.Reason != nil {
		text = fmt.Sprintf("%v\n%s", m.Reason, text)
	}
	// The reason is not wrapped, or an action further out would turn to its own module.
	err := errors.New(text)
	c.host.t.Error(err)
	return scope.Mistake(err)
}

// frontEnds has the actions that hand their work to the host's manager: the fact
// that names it, and the managers that ansible-core has modules for, the usual one first.
var frontEnds = map[string]struct {
	fact     string
	managers []string
}{
	"package": {"pkg_mgr", []string{"apt", "dnf", "dnf5"}},
	"service": {"service_mgr", []string{"systemd", "sysvinit"}},
}

// managerOf returns the back end that the host's facts name for an action, or "". h may be nil.
func (h *Host) managerOf(action string) string {
	frontEnd, ok := frontEnds[plugins.Short(action)]
	if h == nil || !ok {
		return ""
	}
	manager, _ := h.statedFacts()[frontEnd.fact].(string)
	if manager == "" && h.machine != nil {
		return h.machine.Manager(frontEnd.fact)
	}
	return manager
}

// moduleName returns the short name of one of ansible-core's modules, and follows its one redirect among them.
func moduleName(name string) string {
	if name = plugins.Short(name); name == "yum" {
		return "dnf"
	}
	return name
}

// declarationOf returns what a module declares, or nil if that is not known.
func declarationOf(m ability.Module) *modspec.Module {
	if m.Reason != nil {
		// The module is the one that the native action stands for, even if a collection has it.
		return modspec.Find(m.Name[strings.LastIndex(m.Name, ".")+1:])
	}
	if m.Foreign {
		return nil
	}
	return modspec.Find(moduleName(m.Name))
}

// vetModule returns the fault that a module is known to find in its arguments.
// manager is the target's back end for package or service, if that is known.
func vetModule(m ability.Module, manager string) error {
	if declared := declarationOf(m); declared != nil {
		return declared.Vet(m.Args)
	}
	frontEnd, ok := frontEnds[plugins.Short(m.Name)]
	if !ok || m.Foreign {
		return nil
	}
	if use, _ := m.Args["use"].(string); use != "" && use != "auto" {
		manager = plugins.Short(use)
	}
	if manager != "" {
		return vetBackEnd(m.Args, manager)
	}
	return vetAny(frontEnd.managers, func(manager string) error { return vetBackEnd(m.Args, manager) })
}

// vetBackEnd is vetModule for the arguments of package or service, as a manager's module gets them.
func vetBackEnd(args map[string]any, manager string) error {
	declared := modspec.Find(manager)
	if declared == nil {
		return nil
	}
	args = maps.Clone(args)
	delete(args, "use")
	if manager == "systemd" {
		for _, unused := range []string{"arguments", "args", "pattern", "runlevel", "sleep"} {
			delete(args, unused)
		}
	}
	return declared.Vet(args)
}

// vetAny returns nil if one of the managers finds no fault, and else the first one's.
func vetAny(managers []string, vet func(manager string) error) (first error) {
	for _, manager := range managers {
		err := vet(manager)
		if err == nil {
			return nil
		}
		if first == nil {
			first = err
		}
	}
	return first
}
