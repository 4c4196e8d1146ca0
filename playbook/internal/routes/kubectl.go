package routes

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/drover/drover/connection/container"
	"github.com/drover/drover/internal/run/authored"
	"github.com/drover/drover/playbook/internal/kubehost"
)

func (o options) kubectl(d *container.Dialer) {
	d.Name = cmp.Or(o.text("kubectl_pod"), d.Name)
	d.ExecFlags = flag("container", o.text("kubectl_container"))
	host := kubehost.Dialer{
		Token:     o.text("kubectl_token"),
		Password:  o.text("kubectl_password"),
		Env:       o.assignments("kubectl_local_env_vars"),
		HasServer: o.text("kubectl_host") != "",
	}
	host.File, host.Text = o.kubeconfig()
	if host.IsNeeded() {
		d.Via = host
	}
	d.Flags = slices.Concat(
		host.Flags(),
		flag("context", o.text("kubectl_context")),
		flag("namespace", o.text("kubectl_namespace")),
		flag("server", o.text("kubectl_host")),
		flag("username", o.text("kubectl_username")),
		flag("client-certificate", o.text("client_cert")),
		flag("client-key", o.text("client_key")),
		flag("certificate-authority", o.text("ca_cert")),
		o.certificateCheck(),
		o.words("kubectl_extra_args"),
	)
}

// kubeconfig returns the name of the file or, if the option is a dictionary, its text.
func (o options) kubeconfig() (file, text string) {
	var given any
	authored.Option(o.Options, &given, "kubectl_kubeconfig")
	inline, isInline := given.(map[string]any)
	if !isInline {
		return o.text("kubectl_kubeconfig"), ""
	}
	data, err := json.Marshal(inline)
	if err != nil {
		o.Fail("kubectl_kubeconfig", err)
	}
	return "", string(data)
}

// certificateCheck passes on either answer, since the kubeconfig file may say otherwise.
func (o options) certificateCheck() []string {
	switch {
	case o.text("validate_certs") == "":
		return nil
	case o.boolean("validate_certs", true):
		return flag("insecure-skip-tls-verify", "false")
	}
	return flag("insecure-skip-tls-verify", "true")
}
