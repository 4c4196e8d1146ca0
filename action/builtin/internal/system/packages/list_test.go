package packages

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/drover/drover/action/builtin/internal/probe"
	"github.com/drover/drover/internal/run/ability"
)

func TestOtherManagersPackageFacts(t *testing.T) {
	assert.Equal(t, []ability.InstalledPackage{{Name: "bash", Version: "5.1", Release: "9.el9", Arch: "x86_64"}, {Name: "key", Version: "1", Release: "2", Epoch: new(3)}},
		rpmPackageFacts(probe.Answers{"rpm": "bash 5.1 9.el9 (none) x86_64\nkey 1 2 3 (none)\n"}))
	assert.Equal(t, []ability.InstalledPackage{{Name: "font-adobe-100dpi", Version: "1.0.4_p1", Release: "r2"}},
		apkPackageFacts(probe.Answers{"apk": "WARNING: opening an index\nfont-adobe-100dpi-1.0.4_p1-r2\n"}))
}
