// Command deploy-tool is a deployment in one binary: its playbook, inventory and
// templates are embedded, and the playbook calls an action written in Go.
// It deploys to a temporary folder on this machine.
package main

import (
	"context"
	"crypto/sha256"
	"embed"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/drover/drover"
	"github.com/drover/drover/action"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

//go:embed site
var site embed.FS

type releaseArgs struct {
	Version string `arg:"version,required"`
}

// findRelease stands for a call to your own systems, with your own Go libraries.
var findRelease = action.Define(action.Info{Name: "find_release", Check: true},
	func(_ context.Context, _ *action.Request, in releaseArgs) (result.Outcome, error) {
		sum := sha256.Sum256([]byte(in.Version))
		return result.Outcome{Data: map[string]any{"build": fmt.Sprintf("%x", sum[:4])}}, nil
	})

func deploy(ctx context.Context, out io.Writer, root, version string) (*result.Recap, error) {
	loader := playbook.Loader{FS: site, Actions: map[string]action.ActionPlugin{"find_release": findRelease(releaseArgs{})}}
	inv, err := loader.Inventory(ctx, "site/hosts.ini")
	if err != nil {
		return nil, err
	}
	plays, err := loader.Load(ctx, "site/deploy.yml")
	if err != nil {
		return nil, err
	}
	runner := drover.Runner{
		Callbacks: []result.Handler{&report.Console{Out: out}},
		ExtraVars: map[string]any{"root": root, "version": version},
		Diff:      true,
	}
	return runner.Run(ctx, inv, plays...)
}

func main() {
	version := flag.String("version", "1.0.0", "what to deploy")
	flag.Parse()
	root, err := os.MkdirTemp("", "deploy-tool-")
	if err == nil {
		_, err = deploy(context.Background(), os.Stdout, root, *version)
		os.RemoveAll(root)
	}
	if err != nil {
		log.Fatal(err)
	}
}
