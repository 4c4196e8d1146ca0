package config

import (
	"strconv"

	"github.com/drover/drover/internal/run/setting"
)

// readPlugins collects each option that counts for a plugin, and that the environment or the file gives.
func (r *reader) readPlugins() {
	r.PluginOptions = setting.Values{}
	for plugin, table := range setting.Plugins {
		for _, s := range table {
			if w := r.option(plugin, s.Name); w.isSet() && s.Class != setting.Harmless {
				r.PluginOptions.Set(plugin, s.Name, w.text)
			}
		}
	}
}

// option returns a plugin's option in the form in which the Loader takes it.
func (r *reader) option(plugin, name string) written {
	w := r.find(setting.Plugins[plugin].Find(name))
	switch name {
	case "private_key_file":
		w.text = r.path(w)
	case "host_key_checking":
		if on, ok := setting.Bool(w.text); ok {
			w.text = strconv.FormatBool(on)
		}
	}
	return w
}

// shared settles an option for which Config has a field too. That field beats the options
// of the plugins, as a flag does. So it gets the general value, which the plugins then need
// not hold, only if each of them is given just that. Otherwise shared returns nothing.
func (r *reader) shared(name string, general written) written {
	var holders []string
	for plugin, table := range setting.Plugins {
		// The url lookup has a timeout too, which is another matter.
		if table.Find(name) == nil || plugin == "url" {
			continue
		}
		if r.PluginOptions[plugin][name] != general.text {
			return written{}
		}
		holders = append(holders, plugin)
	}
	for _, plugin := range holders {
		delete(r.PluginOptions[plugin], name)
		if len(r.PluginOptions[plugin]) == 0 {
			delete(r.PluginOptions, plugin)
		}
	}
	return general
}
