package jinja

import (
	"strconv"
	"testing"

	"github.com/drover/drover/internal/value"
)

func BenchmarkRender(b *testing.B) {
	c := recordedContext(b)
	names := make([]string, 10_000)
	for i := range names {
		names[i] = "host" + strconv.Itoa(i)
	}
	c.Vars.(dictVars).Set("groups", value.NewDict("all", value.NewNames(names)))
	for _, bench := range [][2]string{
		{"variable", "{{ port }}"},
		{"text", "http://{{ fqdn }}:{{ port }}/"},
		{"condition", "{{ conf.mid is defined and port > 80 }}"},
		{"default", "{{ ghost | default('x') | upper }}"},
		{"pipeline", "{{ users | selectattr('admin') | map(attribute='name') | join(',') }}"},
		{"regex", `{{ fqdn | regex_replace('\..*', '') }}`},
		{"among10000hosts", "{{ 'host9999' in groups.all and groups.all[1:] | length > 1 }}"},
		{"loop10000hosts", "{% for h in groups.all %}server {{ h }}:{{ port }};\n{% endfor %}"},
	} {
		b.Run(bench[0], func(b *testing.B) {
			b.ReportAllocs()
			t := tmpl(bench[1])
			for b.Loop() {
				if _, err := c.Resolve(t); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := tmpl("{{ users | selectattr('admin') | map(attribute='name') | join(',') }}").compile(); err != nil {
			b.Fatal(err)
		}
	}
}
