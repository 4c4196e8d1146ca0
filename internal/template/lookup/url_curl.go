package lookup

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/drover/drover/internal/urllib"
	"github.com/drover/drover/internal/urllib/certs"
	"github.com/drover/drover/internal/urllib/curl"
)

// directOrByCurl hands the controller's curl, if there is one, a request that Go's TLS could not begin.
func directOrByCurl(direct urllib.Direct) func(context.Context, *urllib.Request) (*urllib.Response, error) {
	return func(ctx context.Context, req *urllib.Request) (*urllib.Response, error) {
		resp, err := direct.Exchange(ctx, req)
		if unable, ok := errors.AsType[*urllib.UnableError](err); !ok || unable.Weak {
			return resp, err
		}
		program, missing := exec.LookPath("curl")
		if missing != nil {
			return nil, err
		}
		args := strings.Fields(curl.Args)
		if direct.Trust != nil {
			authorities, err := saveAuthorities(ctx, direct)
			if err != nil {
				return nil, err
			}
			// curl has read them by the time that it answers.
			defer os.Remove(authorities)
			args = append(args, curl.Trusting(authorities)...)
		}
		start := func(ctx context.Context, run curl.Run) io.ReadCloser { return startCurl(ctx, program, args, run) }
		return curl.Client{Start: start, Timeout: direct.Timeout, Insecure: direct.Trust == nil}.Exchange(ctx, req)
	}
}

// saveAuthorities returns the name of a temporary file that holds all that direct trusts.
func saveAuthorities(ctx context.Context, direct urllib.Direct) (string, error) {
	bundle, err := direct.Trust(ctx, false)
	if err != nil {
		return "", err
	}
	all, err := direct.Trust(ctx, true)
	if err != nil {
		return "", err
	}
	// OpenSSL's own form counts only in the bundle, as on a target.
	pem := slices.Concat(certs.Blocks(bundle, "TRUSTED CERTIFICATE"), certs.Blocks(all, "CERTIFICATE"))
	file, err := os.CreateTemp("", "drover-authorities-")
	if err != nil {
		return "", err
	}
	_, err = file.Write(pem)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(file.Name())
	}
	return file.Name(), err
}

func startCurl(ctx context.Context, program string, args []string, run curl.Run) io.ReadCloser {
	return urllib.Pipe(ctx, func(ctx context.Context, w io.Writer) error {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Stdin = strings.NewReader(run.Config)
		cmd.Stdout = w
		cmd.Stderr = run.Stderr
		err := cmd.Run()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			return cmp.Or(ctx.Err(), run.Failed(exit.ExitCode()))
		}
		return err
	})
}
