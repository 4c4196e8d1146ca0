package playbook_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover"
	"github.com/drover/drover/drovertest"
	"github.com/drover/drover/executor"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

// marshaller is a wrapper that encodes the last result.
type marshaller struct {
	encoded []byte
	err     error
}

func (m *marshaller) Execute(ctx context.Context, job *executor.Job) *result.TaskResult {
	res := executor.Default{}.Execute(ctx, job)
	m.encoded, m.err = json.Marshal(res)
	return res
}

func TestResultInAWrapperMarshalsWholeAndInOrder(t *testing.T) {
	l := &playbook.Loader{FS: tree("site.yml", playOf(
		`set_fact: {x: {z: {b: 1, a: [{k: null}]}, day: 2024-01-02, 7: .inf, hosts: "{{ groups.all }}", raw: !!binary aGk=}}`))}
	wrapper := &marshaller{}
	_, err := runSite(t, l, drover.Runner{Executor: wrapper}, drovertest.Inventory(drovertest.NewHost(t, "h1")))
	require.NoError(t, err)
	require.NoError(t, wrapper.err)
	assert.Contains(t, string(wrapper.encoded), `{"z":{"b":1,"a":[{"k":null}]},"day":"2024-01-02","7":"+Inf","hosts":["h1"],"raw":"hi"}`)
}

func TestLoadedVariablesMarshalAsTheyWereWritten(t *testing.T) {
	vars, err := new(playbook.Loader).Vars(t.Context(), `{t: "{{ x }}", s: !vault "$ANSIBLE_VAULT;1.1", day: 2024-01-02, d: {z: "{{ y }}", a: []}}`)
	require.NoError(t, err)
	encoded, err := json.Marshal(vars)
	require.NoError(t, err)
	assert.Equal(t, `{"d":{"z":"{{ y }}","a":[]},"day":"2024-01-02","s":"$ANSIBLE_VAULT;1.1","t":"{{ x }}"}`, string(encoded))
}
