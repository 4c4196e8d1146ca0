package replay

// version is that of the records. A run's first record has it.
const version = 1

// kind says what a record is about.
type kind string

const (
	kindRun        kind = "run"        // a run begins: Version, Salt, Proof
	kindSettings   kind = "settings"   // of the first run: Settings
	kindDefinition kind = "definition" // what a Digest stands for: Definition
	kindAnswer     kind = "answer"     // to a question of a play: Play, Digest, Answer
	kindSecrets    kind = "secrets"    // that the run has learned, if it has a key: Secrets
	kindCached     kind = "cached"     // what the fact cache had of Host: Cached
	kindBatch      kind = "batch"      // a batch begins: Play, Batch, Hosts
	kindClear      kind = "clear"      // Hosts that had failed are back
	kindDone       kind = "done"       // Host has finished the Play
	kindMove       kind = "move"       // another host's task has moved this one from Key: Move
	kindRewind     kind = "rewind"     // hosts that have stopped go back to the task with that Name

	// These are about the work that Play, Host, Key, Digest and Part name.
	kindStart  kind = "start"  // it is about to run, perhaps as Job
	kindSteps  kind = "steps"  // it runs a function of steps, which may have to Restart
	kindList   kind = "list"   // it is a loop over that List
	kindAdopt  kind = "adopt"  // it is the mended or moved task that Was names
	kindResult kind = "result" // it has ended: Result
)

// record is one line of a journal.
type record struct {
	Kind kind `json:"kind,omitempty"`
	// Sealed is another record, encrypted. It comes alone.
	Sealed []byte `json:"sealed,omitempty"`

	Version int    `json:"version,omitempty"`
	Salt    []byte `json:"salt,omitempty"`
	Proof   []byte `json:"proof,omitempty"` // opens only with the key of the run's other records

	Play   int      `json:"play,omitempty"`
	Host   string   `json:"host,omitempty"`
	Key    string   `json:"key,omitempty"`
	Digest string   `json:"digest,omitempty"`
	Part   []string `json:"part,omitempty"`
	// Left is how many tasks follow it in its list.
	Left int `json:"left,omitempty"`
	// Batch counts from 1. On work it is set only if the host does that for the whole batch.
	Batch int `json:"batch,omitempty"`
	// Stops says that this result takes the host out of the run, and Stopped that it was out already.
	Stops   bool `json:"stops,omitempty"`
	Stopped bool `json:"stopped,omitempty"`
	// Undoes is the key of a block that a stopped host has to begin again.
	Undoes string `json:"undoes,omitempty"`

	Step     string `json:"step,omitempty"`     // the name of a step
	Overlaps bool   `json:"overlaps,omitempty"` // it may have run beside other steps of its function
	Twin     bool   `json:"twin,omitempty"`     // it began while one with the same definition ran
	Job      string `json:"job,omitempty"`
	Restart  bool   `json:"restart,omitempty"`
	Was      *was   `json:"was,omitempty"`

	Name       string       `json:"name,omitempty"`
	List       *storedList  `json:"list,omitempty"`
	Hosts      []string     `json:"hosts,omitempty"`
	Secrets    [][]byte     `json:"secrets,omitempty"`
	Answer     *string      `json:"answer,omitempty"`
	Move       *Move        `json:"move,omitempty"`
	Settings   *settings    `json:"settings,omitempty"`
	Definition *Definition  `json:"definition,omitempty"`
	Cached     *storedCache `json:"cached,omitempty"`
	Result     *stored      `json:"result,omitempty"`
}

// was names a task of the same host and play as an earlier run knew it.
type was struct {
	Key    string `json:"key"`
	Digest string `json:"digest"`
}

// A Move is a change of a host's course that another host's task has made. Where hosts
// run at their own pace, only the journal can tell how far this one had got by then.
type Move struct {
	// By is the key of that task.
	By string `json:"by"`
	// Ends says that the host's play was ended. Otherwise it was sent to a rescue section.
	Ends bool `json:"ends,omitempty"`
}
