package ability

import "context"

// Crontabs keeps the crontabs of a target's users. An empty user is the connection's own.
type Crontabs interface {
	// FindCrontabProgram returns an error unless cron is installed. So do the other methods.
	FindCrontabProgram(ctx context.Context) error
	// ReadCrontab returns a user's crontab, which is empty if there is none, or no such user.
	// One that may not be read is an error.
	ReadCrontab(ctx context.Context, user string) (string, error)
	// InstallCrontab replaces a user's crontab, whole or not at all. If ReadCrontab would no longer
	// return was, the error wraps remote.ErrChanged. If cron rejects the text or the user, it is a *[Rejection].
	InstallCrontab(ctx context.Context, user, was, text string) error
}
