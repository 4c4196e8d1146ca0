package builtin

import (
	"context"
	"encoding/base64"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/result"
)

// Slurp reads a file of at most [MaxFileSize] bytes. Its result is a [SlurpResult].
type Slurp struct {
	Src string `arg:"src,required,alias=path"`
}

// SlurpResult is what [Slurp] registers.
type SlurpResult struct {
	result.Verdict
	// Content is in base64.
	Content  string `json:"content"`
	Encoding string `json:"encoding"`
	Source   string `json:"source"`
}

// Bytes returns the file's content.
func (r SlurpResult) Bytes() ([]byte, error) { return base64.StdEncoding.DecodeString(r.Content) }

// Info implements [action.ActionPlugin].
func (Slurp) Info() action.Info { return action.Info{Name: "slurp", Check: true} }

// Returns implements [action.Typed].
func (Slurp) Returns() SlurpResult { return SlurpResult{} }

// Run implements [action.ActionPlugin].
func (s Slurp) Run(ctx context.Context, req *action.Request) (result.Outcome, error) {
	f, err := remote.Stat(ctx, req.Conn, remote.Query{Path: s.Src, Expand: true, Follow: true, Read: MaxFileSize + 1})
	switch {
	case err != nil:
	case !f.Exists:
		err = fmt.Errorf("File not found: %s", f.Path)
	case f.IsDir():
		err = fmt.Errorf("Source is a directory and must be a file: %s", f.Path)
	default:
		err = fileplan.CheckWhole(&f)
	}
	if err != nil {
		return result.Outcome{}, err
	}
	content := base64.StdEncoding.EncodeToString(f.Content)
	return result.Outcome{Data: SlurpResult{Content: content, Encoding: "base64", Source: f.Path}}, nil
}
