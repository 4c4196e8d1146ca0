package accounts

import (
	"context"
	"fmt"
	"strconv"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/value/decode"
)

// A Login is whose a user's files are, and where they lie.
type Login struct {
	// UID and GID are numbers.
	UID, GID string
	Home     string
}

// LoginOf looks up a user by name, never by number. If there is none, the error is [ErrNoEntry].
func LoginOf(ctx context.Context, conn connection.Connection, name string) (Login, error) {
	if name == "" { // That would list all users.
		return Login{}, ErrNoEntry
	}
	entries, err := Query{Database: "passwd", Key: name}.Run(ctx, conn)
	if err != nil {
		return Login{}, err
	}
	entry, found := entries.Get(name)
	if !found {
		// A directory service may answer under another spelling. A number finds another user altogether.
		if _, err := strconv.Atoi(name); err == nil || entries.Len() != 1 {
			return Login{}, ErrNoEntry
		}
		for _, entry = range entries.All() {
			break
		}
	}
	fields, err := decode.As[[]string](entry)
	if err != nil || len(fields) < 6 {
		return Login{}, fmt.Errorf("the passwd entry of %s is malformed", name)
	}
	return Login{UID: fields[1], GID: fields[2], Home: fields[4]}, nil
}
