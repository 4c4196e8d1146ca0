package option

// State is a builtin.State, for the packages that builtin imports.
type State string

// The states, each with the meaning that package builtin gives it.
const (
	Present State = "present"
	Absent  State = "absent"

	RegularFile State = "file"
	Directory   State = "directory"
	Symlink     State = "link"
	HardLink    State = "hard"
	Touched     State = "touch"

	Latest   State = "latest"
	BuildDep State = "build-dep"
	Fixed    State = "fixed"

	Started   State = "started"
	Stopped   State = "stopped"
	Restarted State = "restarted"
	Reloaded  State = "reloaded"
	Drained   State = "drained"
)
