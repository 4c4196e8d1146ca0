package result

// Prediction is what a task or loop item in check mode says of the real run, beyond
// whether it would change anything. An action sets Unknown, Commands and Question in
// its [Outcome]. The run sets the rest.
type Prediction struct {
	// Unknown reports work that was left out, and of which nobody can tell what it would change.
	Unknown bool `json:"unknown,omitempty"`
	// Commands are the user's own commands that would run, in order.
	Commands []Command `json:"commands,omitempty"`
	// Question is what a person would have to approve.
	Question string `json:"question,omitempty"`

	// Become is the user that Commands would run as, after the host's variables.
	// Empty means the login, which Login names if a playbook's settings tell it.
	Become string `json:"become,omitempty"`
	Login  string `json:"login,omitempty"`
	// Settings has what a diff or a command leaves out: the arguments mode, directory_mode, owner, group,
	// groups, recurse, uid, gid, shell and home, and under "environment" the names in a command's.
	Settings map[string]string `json:"settings,omitempty"`
	// Local reports that the change or the commands would be on the controller, by a local connection.
	Local bool `json:"local,omitempty"`
	// Regroups reports that the real run may put hosts in other groups than the dry run did.
	Regroups bool `json:"regroups,omitempty"`
	// Notifies has the handlers that the task would notify, if it cannot be told whether it will.
	Notifies []string `json:"notifies,omitempty"`
	// DependsOn names the tasks whose results this one was decided from, although
	// check mode could not give them. The real run may then do otherwise. It is set on
	// a [TaskResult], where it holds for all of a loop's items.
	DependsOn []string `json:"depends_on,omitempty"`
}

// Command is a command that check mode did not run.
type Command struct {
	// Line is the command as it was written. Args are the words after it, or all of
	// them if Line is empty, and need no quoting.
	Line string   `json:"line,omitempty"`
	Args []string `json:"args,omitempty"`
	// Interpreter is the shell or program that was chosen to read it, if one was.
	Interpreter string `json:"interpreter,omitempty"`
	// Dir is the directory that it starts in, if one was given.
	Dir string `json:"dir,omitempty"`
	// Stdin reports that it is given input, which events leave out.
	Stdin bool `json:"stdin,omitempty"`
}
