package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/action/builtin/internal/web"
	"github.com/drover/drover/internal/urllib"
)

func TestAPasswordGoesOnlyToTheNamedServerWhenItAsks(t *testing.T) {
	server, other := startServer(t), startServer(t)
	onEachRoute(t, func(r *route) {
		login := web.Options{Options: urllib.Options{Username: "me", Password: password, Redirects: "all"}}
		assert.Equal(r, "body", string(r.echo(login, send("POST", server+"/basic", "body")).Body))
		assert.Empty(r, r.echo(login, get(server+"/echo")).Header["Authorization"], "nobody asked")
		assert.Equal(r, http.StatusUnauthorized, r.do(login, get(server+"/to/302?url="+other+"/basic")).Status)

		login.ForceBasicAuth = true
		assert.NotEmpty(r, r.echo(login, get(server+"/to/302?url=/echo")).Header["Authorization"])
		assert.Empty(r, r.echo(login, get(server+"/to/302?url="+other+"/echo")).Header["Authorization"])
	})
}

func TestDigestLogin(t *testing.T) {
	server := strings.Replace(startServer(t), "//", "//"+url.UserPassword("me", password).String()+"@", 1)
	onEachRoute(t, func(r *route) {
		for algorithm, status := range map[string]int{"MD5": 200, "SHA-256": 200, "unknown": 401} {
			assert.Equal(r, status, r.do(web.Options{}, get(server+"/digest/"+algorithm+"?a=b")).Status, algorithm)
		}
	})
}

func TestTheTargetsNetrcGivesALogin(t *testing.T) {
	server := startServer(t)
	onEachRoute(t, func(r *route) {
		for netrc, status := range map[string]int{
			"# machine 127.0.0.1\nmachine other login a password b\nmachine 127.0.0.1\n login me password " + password: 200,
			"machine 127.0.0.1\r\nlogin me\r\npassword " + password + "\r\n":                                           200,
			"machine other login a password b\ndefault login me password " + password:                                  200,
			"machine other login me password " + password:                                                              401,
		} {
			r.write("netrc", netrc)
			var told []string
			options := web.Options{Options: urllib.Options{OnLogin: func(user, secret string) { told = append(told, user, secret) }}}
			assert.Equal(r, status, r.do(options, get(server+"/basic")).Status, netrc)
			if status == http.StatusOK {
				assert.Equal(r, []string{"me", password}, told, "the run can mask it")
				assert.Equal(r, http.StatusUnauthorized, r.do(web.Options{NoNetrc: true}, get(server+"/basic")).Status)
			}
		}
	})
}
