package ability

import "context"

// Accounts are a target's users and groups. What the account tools will not do is a *[Rejection].
type Accounts interface {
	// ReadEntries returns the lines of a name service database: all of them, or those of the query's key.
	// A rejection has getent's status: 1 for an unknown database, and 2 if the key has no entry that may be read.
	ReadEntries(ctx context.Context, q EntryQuery) ([]string, error)
	// ReadUser describes a user, who need not exist, and is found by name, never by a number.
	ReadUser(ctx context.Context, q UserQuery) (UserState, error)
	// ChangeUser follows a ReadUser with the same query. It does what c lists, in the order of its
	// fields, and stops at the first failure, which undoes nothing. The state that it returns has no groups.
	ChangeUser(ctx context.Context, q UserQuery, c UserChange) (UserState, error)
	// ReadGroup finds a group by its name, never by a number.
	ReadGroup(ctx context.Context, name string) (GroupState, error)
	// ChangeGroup follows a ReadGroup of the same name, and returns the group as it then is.
	ChangeGroup(ctx context.Context, name string, c GroupChange) (GroupState, error)
}

// An EntryQuery has getent's arguments. Key and Service may be empty.
type EntryQuery struct{ Database, Key, Service string }

// AccountTools are the programs with which a target manages its accounts.
type AccountTools int

// The kinds of tools.
const (
	NoAccountTools AccountTools = iota
	ShadowTools                 // useradd and its kin
	BusyBoxTools                // which can add and remove, but modify little
)

// A UserQuery says what to find out about a user.
type UserQuery struct {
	Name string
	// Home is where to look for the home directory. Empty means the account's.
	Home string
	// KeyFile, if not empty, is a private SSH key. A relative path starts at the home.
	KeyFile string
	// Groups are names or numbers to look up.
	Groups []string
	// Memberships asks for the groups that list the user.
	Memberships bool
}

// UserState answers a [UserQuery].
type UserState struct {
	Tools AccountTools
	// Passwd and Shadow are the fields of the user's entries, or nil if there is none that may be read.
	Passwd, Shadow []string
	HasHome        bool
	// Groups has those of the query's that exist, by the name or number that the query has.
	Groups      map[string]Group
	Memberships []Group
	Key         UserKey
}

// A Group is an entry of the group database.
type Group struct {
	Name string
	GID  int
}

// A UserKey describes a user's SSH key.
type UserKey struct {
	// File is absolute. Exists reports that it is there, or its public half is.
	File   string
	Exists bool
	// Public and Fingerprint are empty unless the public half is a regular file, not a link, that may be read.
	Public, Fingerprint string
}

// A UserChange is what to do to a user. Empty fields are left out.
// Remove comes alone, and Add comes with neither Modify nor Groups.
type UserChange struct {
	Remove *UserRemoval
	Add    *NewUser
	Modify UserFields
	// Groups changes the memberships of a user who exists.
	Groups *Memberships
	// MakeHome makes the account's home, unless it exists.
	MakeHome *NewHome
	// Password is stored as it is. Secret keeps it off every command line.
	Password *string
	Secret   bool
	// Lock puts a "!" before the stored password unless it has one, or takes one away.
	Lock  *bool
	Aging Aging
	Key   *NewKey
}

// A UserRemoval deletes an account, and with Home its directory. Force does so even while it is in use.
type UserRemoval struct{ Home, Force bool }

// A NewUser is an account to add. For an empty field, the target has its defaults.
type NewUser struct {
	UID, UIDMin, UIDMax *int
	NonUnique, System   bool
	// Group is the primary one. Without it, the user gets a new group
	// of the same name, unless HasNamesake says that the name is taken.
	Group       *Group
	HasNamesake bool
	// Groups are names.
	Groups                       []string
	Comment, Home, Shell, SEUser string
	// MakeHome, if not nil, makes the home directory too.
	MakeHome *NewHome
}

// UserFields are new values for an entry in passwd.
type UserFields struct {
	UID, GID             *int
	Comment, Home, Shell *string
	// NonUnique comes with UID, and allows one that is taken. MoveHome comes with Home, and moves the directory there.
	NonUnique, MoveHome bool
}

// Memberships has the names of groups to join and to leave. Without Append, All are those that result.
type Memberships struct {
	Join, Leave, All []string
	Append           bool
}

// A NewHome is a home directory to make. For an empty field, the target has its defaults.
type NewHome struct {
	Skeleton string
	// Umask and Mode are octal, and agree with each other.
	Umask, Mode string
}

// Aging has new values for the limits in shadow, in days. With -1 there is no limit.
type Aging struct{ Expires, Min, Max, Warn, Inactive *int }

// A NewKey is an SSH key to make at the query's KeyFile.
type NewKey struct {
	Type string
	// Bits, Comment and Passphrase may be empty.
	Bits                int
	Comment, Passphrase string
	// Replace overwrites a key that exists.
	Replace bool
}

// GroupState describes a group, which need not exist.
type GroupState struct {
	Tools  AccountTools
	Exists bool
	GID    int
}

// A GroupChange adds a group, removes it, or else gives it GID.
type GroupChange struct {
	Add, Remove         bool
	GID, GIDMin, GIDMax *int
	NonUnique, System   bool
	// Force removes even a user's primary group.
	Force bool
}
