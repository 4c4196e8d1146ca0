package roletest_test

import (
	"io/fs"
	"net/http"
	"os"
	"slices"
	"testing"

	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/playbook"
)

func TestInbox(t *testing.T) { checkRole(t, os.DirFS(".")) }

// checkRole converges the role on a new machine, and looks at what it has done.
func checkRole(t testing.TB, project fs.FS) {
	loader := playbook.Loader{FS: project}
	plays, err := loader.Load(t.Context(), "site.yml")
	if err != nil {
		t.Error(err)
		return
	}

	mail := drovertest.NewMachine(t, "mail.example.com")
	mail.SetCatalogue(drovertest.Package{
		Name:  "inboxd",
		Files: []drovertest.File{{Path: "/etc/inboxd/inboxd.conf", Content: "port = 25\n"}},
		Units: []string{"inboxd"},
	})
	mail.Add(drovertest.Rule{Command: "inboxd --check *"})
	health := http.NewServeMux()
	health.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	mail.Listen(drovertest.Port{Address: ":8025", Service: "inboxd", Handler: health})

	drovertest.TestPlays(t, nil, drovertest.Inventory(mail), plays...)
	if t.Failed() {
		return
	}

	conf, _ := mail.File("/etc/inboxd/inboxd.conf")
	if conf.Content != "name = mail.example.com\nport = 8025\nworkers = 2\n" || conf.Mode != 0o640 {
		t.Errorf("the configuration is %+v", conf)
	}
	order := mail.Changes("write /etc/inboxd/*", "restart *")
	if !slices.Equal(order, []string{"write /etc/inboxd/inboxd.conf", "restart inboxd"}) {
		t.Errorf("the server must restart once, after its file is written: %q", order)
	}
	mail.Reboot()
	if server, _ := mail.Service("inboxd"); !server.Running {
		t.Error("the server does not survive a reboot")
	}
}

func BenchmarkInbox(b *testing.B) {
	for b.Loop() {
		checkRole(b, os.DirFS("."))
	}
}
