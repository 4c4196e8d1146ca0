package playbook_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/playbook"
)

// allocatedPerHost returns the bytes that a run of site allocates for each of its hosts.
func allocatedPerHost(t *testing.T, site string, hosts int) float64 {
	l := playbook.Loader{FS: tree(
		"site.yml", site,
		"hosts.ini", fmt.Sprintf("h[1:%d] ansible_connection=local", hosts),
		"roles/own/tasks/main.yml", `[{set_fact: {got: "{{ item }}"}, changed_when: true, notify: note}, meta: flush_handlers]`,
		"roles/own/handlers/main.yml", `[{name: note, set_fact: {noted: true}}]`,
	)}
	inv, err := l.Inventory(t.Context(), "hosts.ini")
	require.NoError(t, err)
	plays, err := l.Load(t.Context(), "site.yml")
	require.NoError(t, err)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err = new(drover.Runner).Run(t.Context(), inv, plays...)
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	return float64(after.TotalAlloc-before.TotalAlloc) / float64(hosts)
}

func TestAHostCostsTheSameInALargerPlay(t *testing.T) {
	for name, site := range map[string]string{
		"serial, with every other host leaving": playOf(
			`{meta: end_host, when: "inventory_hostname[1:] | int is even"}`,
			`assert: {that: [
        "ansible_play_hosts | length == groups.all | length - inventory_hostname[1:] | int // 2",
        "ansible_play_hosts.index(inventory_hostname) == inventory_hostname[1:] | int // 2",
        "ansible_play_hosts[0] == 'h1' and ansible_play_hosts | last == ansible_play_hosts_all[-1]",
        "('h2' in ansible_play_hosts) == (inventory_hostname == 'h1')",
        "ansible_play_batch == [inventory_hostname] == play_hosts"]}`) + "  serial: 1\n",
		"a role for each host, which flushes its handlers": playOf(
			`{include_role: {name: own}, loop: ["{{ inventory_hostname }}"]}`,
			`assert: {that: [got == inventory_hostname, noted]}`),
	} {
		t.Run(name, func(t *testing.T) {
			assert.Less(t, allocatedPerHost(t, site, 2000), 1.1*allocatedPerHost(t, site, 100))
		})
	}
}
