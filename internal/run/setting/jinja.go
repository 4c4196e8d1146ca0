package setting

import "strings"

// The extensions of Jinja that drover has.
const (
	JinjaDo           = "jinja2.ext.do"
	JinjaLoopControls = "jinja2.ext.loopcontrols"
)

// JinjaExtension returns the extension that an item of jinja2_extensions names, or "" if drover lacks it.
func JinjaExtension(name string) string {
	switch strings.Replace(name, "jinja2.ext:", "jinja2.ext.", 1) {
	case JinjaDo, "jinja2.ext.ExprStmtExtension":
		return JinjaDo
	case JinjaLoopControls, "jinja2.ext.LoopControlExtension":
		return JinjaLoopControls
	}
	return ""
}
