package filestate

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/posix/script"
	"github.com/drover/drover/internal/run/ability"
)

// parseTime returns nil to keep a time, and a zero time for the present.
func (j *job) parseTime(ctx context.Context, text, format string) (*time.Time, error) {
	switch {
	case text == "now", text == "" && j.State == option.Touched:
		return new(time.Time), nil
	case text == "", text == "preserve":
		return nil, nil
	}
	operands := map[string]any{"text": text, "format": cmp.Or(format, "%Y%m%d%H%M.%S")}
	wall, err := action.Eval[string](j.req.Vars.With(operands), action.Expr("(text | to_datetime(format)).strftime('%Y-%m-%d %H:%M:%S')"))
	if err != nil {
		return nil, fmt.Errorf("the time %q does not fit the format %q", text, operands["format"])
	}
	t, err := targetTime(ctx, j.req, wall)
	return &t, err
}

// targetTime reads a time on the wall clock of the target.
func targetTime(ctx context.Context, req *action.Request, wall string) (time.Time, error) {
	source, stated, err := connection.As[ability.ZoneSource](ctx, req.Conn)
	if err != nil {
		return time.Time{}, err
	}
	if stated {
		zone, err := source.TargetZone(ctx)
		if err != nil {
			return time.Time{}, err
		}
		return time.ParseInLocation(time.DateTime, wall, zone)
	}
	text := script.Tools + script.Whole + script.Adopt("TZ") +
		`_whole date -j -f '%Y-%m-%d %H:%M:%S' "$1" +%s 2>/dev/null || _whole date -d "$1" +%s || exit; echo "$_answer"`
	out, err := remote.Run(ctx, req.Conn, probe.Cmd(text, wall))
	if err = cmp.Or(err, out.Err()); err != nil {
		return time.Time{}, err
	}
	seconds, err := strconv.ParseInt(strings.TrimSpace(string(out.Stdout)), 10, 64)
	return time.Unix(seconds, 0), err
}
