package webtask

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin/internal/fileplan"
	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/action/builtin/internal/web"
	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/internal/urllib"
	"github.com/drover/drover/internal/value"
	"github.com/drover/drover/result"
)

// A Get is a download to a file. Its options are those of builtin.GetURL.
type Get struct {
	URL, Dest     string
	Checksum      string
	Force, Backup bool
	// Attrs has the mode, which has been checked, and the owners.
	Attrs remote.Attrs
	Options
}

// Got is what a [Get] has learnt, even if it failed. The fields are those of builtin.GetURLResult.
type Got struct {
	// File is the destination, or nil if that was not observed.
	File                      *remote.File
	StatusCode                int
	Response                  string
	ChecksumSrc, ChecksumDest *string
	MD5Sum, BackupFile        string
}

// Run downloads the file, unless it is there already.
func (g Get) Run(ctx context.Context, req *action.Request) (result.Outcome, Got, error) {
	job := getJob{Get: g, req: req}
	out, err := job.run(ctx)
	job.res.File = job.dest
	return out, job.res, err
}

type getJob struct {
	Get
	download
	req    *action.Request
	client *web.Client
	res    Got
}

func (j *getJob) run(ctx context.Context) (out result.Outcome, err error) {
	queries := []remote.Query{downloadQuery(j.Dest, true)}
	if j.Checksum != "" {
		algorithm, err := j.parseChecksum(ctx)
		if err != nil {
			return out, err
		}
		if algorithm != "sha1" {
			queries = append(queries, remote.Query{Path: j.Dest, Expand: true, Follow: true, Hash: algorithm})
		}
	}
	found, err := remote.Observe(ctx, j.req.Conn, queries...)
	if err != nil {
		return out, err
	}
	j.dest = &found[0]
	if j.dest.Err != nil {
		return out, j.dest.Err
	}
	if j.check != nil && !j.Force && found[len(found)-1].Sum == j.want {
		return j.keep(ctx, "file already exists")
	}
	return j.fetch(ctx)
}

// keep leaves the content alone.
func (j *getJob) keep(ctx context.Context, msg string) (result.Outcome, error) {
	out, err := fileplan.AdjustOnly(ctx, j.req, j.dest, j.Attrs)
	out.Msg = msg
	if out.Changed {
		out.Msg += " but file attributes changed"
	}
	return out, err
}

func (j *getJob) get(ctx context.Context, r urllib.Request) (resp *urllib.Response, err error) {
	if j.client == nil {
		if j.client, err = web.New(ctx, j.req.Conn, j.forWeb(j.req, 10*time.Second)); err != nil {
			return nil, err
		}
	}
	if resp, err = j.client.Do(ctx, r); err != nil {
		return nil, requestError("get_url", err)
	}
	j.res.StatusCode = resp.Status
	if resp.Status != http.StatusOK && (resp.Status != http.StatusNotModified || r.Header.Get("if-modified-since") == "") {
		resp.Body.Close()
		j.res.Response = statusText(resp)
		return nil, fmt.Errorf("Request failed: %s", j.res.Response)
	}
	if resp.Cut {
		resp.Body.Close()
		return nil, urllib.ErrCut
	}
	return resp, nil
}

func (j *getJob) fetch(ctx context.Context) (result.Outcome, error) {
	resp, err := j.get(ctx, j.request(j.URL, j.Force || j.check != nil && j.dest.IsRegular(), j.dest))
	if err != nil {
		return result.Outcome{}, err
	}
	defer resp.Body.Close()
	if resp.Status == http.StatusNotModified {
		return j.keep(ctx, statusText(resp))
	}
	if err := j.locate(ctx, j.req, j.dest, offeredName(resp, resp.URL.Path)); err != nil {
		return result.Outcome{}, err
	}
	if j.dest.Exists {
		j.res.ChecksumDest = new(j.dest.Sum)
	}
	out, backup, err := j.save(ctx, j.req, resp.Body, j.Attrs, j.Backup)
	if err != nil {
		return out, err
	}
	j.res.BackupFile = backup
	out.Msg = statusText(resp)
	if !j.req.Check {
		j.res.ChecksumSrc = new(value.HashText(j.sha1))
		j.res.MD5Sum = value.HashText(j.md5)
	}
	return out, nil
}

// parseChecksum sets the sum that the file must have, and returns its algorithm.
func (j *getJob) parseChecksum(ctx context.Context) (algorithm string, err error) {
	algorithm, sum, ok := strings.Cut(j.Checksum, ":")
	algorithm = strings.ToLower(strings.TrimSpace(algorithm))
	if !ok {
		return "", errors.New("The checksum parameter has to be in format <algorithm>:<checksum>")
	}
	j.check = value.NewHash(algorithm)
	if j.check == nil {
		return "", option.Refuse("get_url", "checksum", fmt.Sprintf("the algorithm %q is unknown", algorithm))
	}
	if strings.Contains(sum, "://") {
		if sum, err = j.listedSum(ctx, sum); err != nil {
			return "", err
		}
	}
	j.want = strings.ToLower(strings.Join(strings.Fields(sum), ""))
	if _, err := hex.DecodeString(j.want); err != nil || j.want == "" {
		return "", fmt.Errorf("The checksum format is invalid: %q is not hexadecimal", sum)
	}
	return algorithm, nil
}

var (
	gnuSumLine = regexp.MustCompile(`^(?P<sum>[[:xdigit:]]+)[ \t]+\*?(?P<name>.+)$`)
	bsdSumLine = regexp.MustCompile(`^[\w-]+ ?\((?P<name>.+)\) ?= (?P<sum>[[:xdigit:]]+)$`)
)

// listedSum finds the file's sum in a list such as sha256sum prints, or one that holds only a sum.
func (j *getJob) listedSum(ctx context.Context, listURL string) (string, error) {
	resp, err := j.get(ctx, j.request(listURL, j.Force, nil))
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	j.res.StatusCode = 0
	list, err := io.ReadAll(io.LimitReader(resp.Body, fileplan.MaxWhole))
	if words := strings.Fields(string(list)); err != nil || len(words) == 1 {
		return strings.TrimSpace(string(list)), err
	}
	// The list may have the name as the URL writes it, or as the server's disk does.
	name := path.Base(urllib.Split(strings.TrimSpace(j.URL)).Path)
	for _, wanted := range []string{name, urllib.Unescape(name)} {
		if sum := sumOf(string(list), wanted); sum != "" {
			return sum, nil
		}
	}
	return "", fmt.Errorf("Unable to find a checksum for file '%s' in '%s'", name, resp.URL)
}

// sumOf returns the sum that a list has for the named file, or "".
func sumOf(list, name string) string {
	for line := range strings.Lines(list) {
		for _, form := range []*regexp.Regexp{gnuSumLine, bsdSumLine} {
			if m := form.FindStringSubmatch(strings.TrimSpace(line)); m != nil && path.Clean(m[form.SubexpIndex("name")]) == name {
				return m[form.SubexpIndex("sum")]
			}
		}
	}
	return ""
}
