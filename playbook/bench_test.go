package playbook_test

import (
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
	"github.com/drover/drover/result/report"
)

// benchmarkPlay loads and runs tasks that need no connection, with a console.
func benchmarkPlay(b *testing.B, hosts int, tasks ...string) {
	l := playbook.Loader{FS: tree("site.yml", playOf(tasks...), "hosts", fmt.Sprintf("h[1:%d] role=web", hosts), "count.yml", "- "+count)}
	b.ReportAllocs()
	for b.Loop() {
		inv, err := l.Inventory(b.Context(), "hosts")
		require.NoError(b, err)
		plays, err := l.Load(b.Context(), "site.yml")
		require.NoError(b, err)
		runner := drover.Runner{Callbacks: []result.Handler{&report.Console{Out: io.Discard}}}
		_, err = runner.Run(b.Context(), inv, plays...)
		require.NoError(b, err)
	}
}

const count = "set_fact: {n: '{{ n | default(0) + 1 }}'}"

func BenchmarkHosts(b *testing.B) {
	task := `{set_fact: {peer: "{{ hostvars[groups.all[0]].role }}"}, when: inventory_hostname in groups.all}`
	benchmarkPlay(b, 5000, slices.Repeat([]string{task}, 20)...)
}

func BenchmarkTasks(b *testing.B) { benchmarkPlay(b, 1, slices.Repeat([]string{count}, 20000)...) }

func BenchmarkLoopItems(b *testing.B) {
	benchmarkPlay(b, 1, `{set_fact: {last: "{{ item }}"}, loop: "{{ range(100000) | list }}"}`)
}

func BenchmarkIncludes(b *testing.B) {
	benchmarkPlay(b, 1, `{include_tasks: count.yml, loop: "{{ range(50000) | list }}"}`)
}
