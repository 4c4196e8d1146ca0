package engine

import (
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/internal/value/decode"
)

func (v *view) Groups(host string) []string {
	m := v.byName[host]
	if m == nil {
		return nil
	}
	return decode.Texts(v.run.inventory.static(m.host, v.play.source.VarsDir).groups)
}

func (v *view) Var(host, name string, dst any) error {
	m := v.byName[host]
	if m == nil {
		return fmt.Errorf("the host %q is not in the batch", host)
	}
	var inPlay *playHosts
	v.locked(func() { inPlay = v.currentPlayHosts() })
	s, err := v.play.scope(v.ctx, m.host, v.play.root, moment{hosts: inPlay}, v.run.warnAlone)
	if err != nil {
		return err
	}
	found, err := action.Get[any](action.Vars(s.Handle()), name)
	if err == nil {
		err = decode.Into(dst, found)
	}
	if err != nil {
		return fmt.Errorf("the variable %s of %s: %w", name, host, err)
	}
	return nil
}
