package result

// Verdict is embedded in an action's result type, to tell how the action ended
// where it did not fail.
type Verdict struct {
	// Changed reports that the target changed or, in check mode, would.
	Changed bool `json:"changed"`
	// Skipped reports that the action did not run, as a command does not in check mode.
	// The result's other fields then say nothing about the target. Only drover.Do and
	// action.Call set it: elsewhere, reading a skipped result is an error.
	Skipped bool `json:"-"`
}
