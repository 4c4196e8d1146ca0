package factvars_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/internal/run/factvars"
	"github.com/drover/drover/internal/value"
)

func TestNoFactSteersTheRun(t *testing.T) {
	for name := range strings.FieldsSeq(`hostvars inventory_hostname lookup omit playbook_dir
		ansible_host ansible_port ansible_user ansible_connection ansible_password ansible_check_mode ansible_facts
		ansible_become ansible_become_exe ansible_sudo_pass ansible_shell_executable ansible_async_dir ansible_remote_tmp
		ansible_ssh_common_args ansible_ssh_host ansible_ssh_host_key_checking ansible_docker_extra_args ansible_lxc_host
		ansible_python_interpreter ansible_perl_interpreter ansible_play_hosts`) {
		assert.True(t, factvars.Reserved(name), name)
	}
}

func TestGatheredFactsThatLookLikeSettingsAreVariables(t *testing.T) {
	for name := range strings.FieldsSeq(`host user ansible_hostname ansible_user_id ansible_local ansible_python ansible_docker0
		ansible_docker_gwbridge ansible_ssh_host_key_rsa_public ansible_ssh_host_key_rsa_public_keytype`) {
		assert.False(t, factvars.Reserved(name), name)
	}
}

func TestMergeFilesAllFactsButInjectsOnlyHarmlessOnes(t *testing.T) {
	known := value.NewDict("kept", 1, "system", "old")
	all, injected := factvars.Merge(known, map[string]any{"ansible_system": "new", "ansible_local": 2, "ansible_host": "elsewhere", "own": 3})
	assert.Equal(t, map[string]any{"kept": 1, "system": "new", "ansible_local": 2, "host": "elsewhere", "own": 3}, value.Map(all))
	assert.Equal(t, map[string]any{"ansible_system": "new", "ansible_local": 2, "own": 3}, value.Map(injected))
	assert.Equal(t, map[string]any{"kept": 1, "system": "old"}, value.Map(known))

	all, _ = factvars.Merge(nil, map[string]any{"first": true})
	assert.Equal(t, map[string]any{"first": true}, value.Map(all))
}
