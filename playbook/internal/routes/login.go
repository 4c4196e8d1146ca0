package routes

import (
	"cmp"
	"os/user"
	"sync"

	"github.com/drover/drover/connection"
	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/connection/local"
	"github.com/drover/drover/connection/ssh"
)

var localUser = sync.OnceValue(func() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return ""
})

// Login implements authored.Router.
func (*Router) Login(dialer connection.Dialer) string {
	switch d := dialer.(type) {
	case ssh.Dialer:
		return d.User
	case container.Dialer:
		if d.BecomeInside != nil {
			return cmp.Or(d.BecomeInside.User, "root")
		}
		return d.User
	case local.Dialer:
		return localUser()
	}
	return ""
}
