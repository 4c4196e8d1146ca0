package authored

import (
	"cmp"
	"time"
)

// DefaultRetries is how many attempts follow the first where nothing says.
const DefaultRetries = 3

// FillRetry is [Fill] for the fields of a Retry. It reports false if a template turns
// retrying off: in a playbook, unlike in the field, no retries means none.
func FillRetry(e *Evaluator, retries *int, delay *time.Duration) bool {
	Fill(e, delay, Delay)
	fromTemplate := *retries == 0 && Get(e, retries, Retries)
	return !fromTemplate || *retries > 0
}

// RetryDefaults returns what the fields of a Retry that is on stand for.
func RetryDefaults(retries int, delay time.Duration) (int, time.Duration) {
	if delay < 0 {
		delay = time.Second
	}
	return cmp.Or(retries, DefaultRetries), delay
}
