package drovertest_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/result"
)

func says(text string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) })
}

func TestWhoReachesWhichPort(t *testing.T) {
	web := drovertest.NewMachine(t, "web")
	db := drovertest.NewMachine(t, "db")
	db.Vars = map[string]any{"ansible_host": "192.0.2.7"}
	web.WriteFile("/etc/hosts", "192.0.2.7 store\n127.0.0.1 site.test\n", 0o644)
	web.Listen(
		drovertest.Port{Address: ":80", Handler: says("old")},
		drovertest.Port{Address: ":80", Handler: says("web")},
		drovertest.Port{Address: "127.0.0.1:81", Handler: says("web's own")},
		drovertest.Port{Address: "/run/app.sock", Handler: says("socket")},
	)
	db.Listen(
		drovertest.Port{Address: ":80", Handler: says("db")},
		drovertest.Port{Address: "localhost:82", Handler: says("db's own")},
		drovertest.Port{Address: "example.com:443", Handler: says("elsewhere")},
	)
	const refused = ""
	for args, want := range map[string]string{
		"url=http://localhost/":                       "web",
		"url=http://[::1]/":                           "web",
		"url=http://web/":                             "web",
		"url=https://127.0.0.1:81/":                   "web's own",
		"url=http://site.test/":                       "web",
		"url=http://localhost:81/":                    "web's own",
		"url=http://web:81/":                          refused,
		"url=http://db/":                              "db",
		"url=http://192.0.2.7/":                       "db",
		"url=http://store/":                           "db",
		"url=http://db:82/":                           refused,
		"url=http://localhost:82/":                    refused,
		"url=https://example.com/":                    "elsewhere",
		"url=http://example.com/":                     refused,
		"url=http://unknown/":                         refused,
		"url=http://app/ unix_socket=/run/app.sock":   "socket",
		"url=http://app/ unix_socket=/run/other.sock": refused,
	} {
		res := tryTasks(t, "\n  - uri: "+args+" return_content=true", web)
		if want == refused {
			assert.Contains(t, res.Msg, "refused", args)
		} else {
			assert.Equal(t, want, res.Data["content"], "%s: %s", args, res.Msg)
		}
	}
	fromController := runTasks(t, `
  - setup:
  - uri: {url: "http://{{ ansible_facts.default_ipv4.address }}/", return_content: true}
    delegate_to: localhost`, db)
	assert.Equal(t, "db", fromController.Data["content"])
}

func TestTestsShareNoNetwork(t *testing.T) {
	drovertest.NewMachine(t, "db").Listen(drovertest.Port{Address: ":80", Handler: says("db")})
	t.Run("another", func(t *testing.T) {
		assert.Contains(t, tryTasks(t, "\n  - uri: url=http://db/", drovertest.NewMachine(t, "web")).Msg, "refused")
	})
}

func TestDownloadsAndUploadsOfAnySize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		big := strings.Repeat("0123456789", 300_000)
		m := drovertest.NewMachine(t, "web")
		m.WriteFile("/srv/big", big, 0o644)
		mux := http.NewServeMux()
		mux.Handle("GET /big", says(big))
		mux.Handle("POST /unread", says(big))
		mux.HandleFunc("POST /count", func(w http.ResponseWriter, r *http.Request) {
			n, _ := io.Copy(io.Discard, r.Body)
			time.Sleep(20 * time.Second)
			fmt.Fprint(w, n)
		})
		m.Listen(drovertest.Port{Address: "example.com:443", Handler: mux})

		drovertest.TestPlays(t, nil, drovertest.Inventory(m), playsOf(t, "\n  - get_url: url=https://example.com/big dest=/opt/big mode=0600")...)
		assert.True(t, found(m.ReadFile("/opt/big")) == big)
		const post = "\n  - uri: method=POST src=/srv/big remote_src=true return_content=true url=https://example.com"
		assert.Equal(t, "3000000", runTasks(t, post+"/count", m).Data["content"])
		assert.Contains(t, tryTasks(t, post+"/count timeout=5", m).Msg, "timed out")
		assert.Equal(t, 404, tryTasks(t, post+"/nothing", m).Data["status"])
	})
}

func TestAPortFollowsItsService(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := drovertest.NewMachine(t, "db")
		m.SetCatalogue(drovertest.Package{Name: "redis", Units: []string{"redis"}})
		m.Listen(drovertest.Port{Address: ":6379", Service: "redis"}, drovertest.Port{Address: ":25", Banner: "220 ready\r\n"})
		began := time.Now()
		assert.Equal(t, result.Failed, tryTasks(t, "\n  - wait_for: port=6379", m).Status)
		assert.Equal(t, 5*time.Minute, time.Since(began))
		runTasks(t, `
  - package: name=redis
  - wait_for: port=6379
  - wait_for: port=6379 state=drained
  - wait_for: port=25 search_regex=ready
  - wait_for: port=22 search_regex=OpenSSH
  - service: name=redis state=stopped
  - wait_for: port=6379 state=stopped`, m)
		assert.Equal(t, 5*time.Minute, time.Since(began))
	})
}

func TestTheUsualPortsSpeakOneProtocol(t *testing.T) {
	m := drovertest.NewMachine(t, "web")
	m.Listen(drovertest.Port{Address: ":80", Handler: says("plain")}, drovertest.Port{Address: ":443", Handler: says("secure")})
	for _, url := range []string{"https://web:80/", "http://web:443/"} {
		assert.Equal(t, result.Failed, tryTasks(t, "\n  - uri: url="+url, m).Status, url)
	}
}

func TestAHandlersPanicFailsTheTest(t *testing.T) {
	test := &complaints{TB: t}
	m := drovertest.NewMachine(test, "web")
	m.Listen(drovertest.Port{Address: ":80", Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("oops") })})
	assert.Equal(t, result.Failed, tryTasks(t, "\n  - uri: url=http://web/", m).Status)
	assert.Contains(t, test.only(t), "the handler of :80 panicked: oops")
}
