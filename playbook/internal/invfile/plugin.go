package invfile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/run/hosts"
	"github.com/drover/drover/internal/run/plugins"
)

// Plugins runs inventory plugins.
type Plugins interface {
	// Parse has the plugin of that name read a source into g, and reports whether the plugin takes such a source.
	Parse(g *hosts.Graph, name, source string) (bool, error)
	// Done is told of each file or list that has been read, in whatever way.
	Done(source string)
}

// ownFormats are the inventory plugins that need not be offered a source to tell whether they take it.
var ownFormats = []string{"auto", "host_list", "ini", "script", "toml", "yaml"}

// withPlugins offers a source to the other plugins that Formats lists, and calls read in the turn of the format that it seems to have.
func (r reader) withPlugins(source, format string, read func() error) error {
	if r.Plugins != nil {
		defer r.Plugins.Done(source)
	}
	var failure error
	tried := false
	for _, name := range r.Formats {
		switch short := plugins.Short(name); {
		case !tried && (short == format || short == "auto" && format == "yaml"):
			tried = true
			if failure = read(); failure == nil {
				return nil
			}
		case r.Plugins != nil && !slices.Contains(ownFormats, short):
			taken, err := r.Plugins.Parse(r.graph, name, source)
			switch {
			case errors.Is(err, ErrNoPlugin):
				r.Warn(err.Error())
			case err != nil:
				return errors.Join(failure, err)
			case taken:
				return nil
			}
		}
	}
	if tried {
		return failure
	}
	return read()
}

// ErrNoPlugin is wrapped by the error of [Plugins] if there is none of that name that can run.
var ErrNoPlugin = errors.New("an inventory plugin cannot be used")

// byPlugin has a plugin read the file, if the format that leads to it is allowed.
func (r reader) byPlugin(format, name string) error {
	if err := r.allow(format); err != nil {
		return err
	}
	if r.Plugins == nil {
		return fmt.Errorf("%s needs the inventory plugin %s", r.file, name)
	}
	taken, err := r.Plugins.Parse(r.graph, name, r.file)
	if err == nil && !taken {
		return fmt.Errorf("the inventory plugin %s does not take %s: many want a name with a certain ending", name, r.file)
	}
	return err
}
