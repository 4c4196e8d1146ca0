package packages

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/action/builtin/internal/option"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/ability"
)

// List asks the named managers, or any if there are none. Unless all is set, it stops at the first that has packages.
func List(ctx context.Context, conn connection.Connection, named []string, all bool) ([]ability.InstalledPackage, error) {
	managers, err := managersOf(named)
	if err != nil {
		return nil, err
	}
	packages, err := of(ctx, conn)
	if err != nil {
		return nil, err
	}
	list, err := packages.ListPackages(ctx, managers)
	if err != nil {
		return nil, err
	}
	var facts []ability.InstalledPackage
	for _, manager := range managers {
		if len(facts) > 0 && !all {
			break
		}
		for _, fact := range list.Installed[manager] {
			fact.Source = manager
			facts = append(facts, fact)
		}
	}
	switch {
	case len(facts) > 0:
		return facts, nil
	case len(named) == 0 || slices.Contains(named, "auto"):
		return nil, option.Refuse("package_facts", "manager", "none of apt, rpm and apk lists any package")
	}
	return nil, fmt.Errorf("Could not detect a supported package manager from the following list: %s. %s",
		strings.Join(managers, ", "), list.Remarks)
}

func managersOf(named []string) ([]string, error) {
	var managers []string
	for name := range strings.FieldsSeq(cmp.Or(strings.ToLower(strings.Join(named, " ")), "auto")) {
		switch name {
		case "auto":
			managers = append(managers, "apt", "rpm", "apk")
		case "apt", "apk":
			managers = append(managers, name)
		case "rpm", "dnf", "dnf5", "yum", "zypper":
			managers = append(managers, "rpm")
		case "pacman", "portage", "pkg", "pkg5", "pkgng", "pkg_info", "openbsd_pkg":
			return nil, option.Refuse("package_facts", "manager", "for "+name)
		default:
			return nil, fmt.Errorf("Unsupported package managers requested: %s", name)
		}
	}
	var unique []string
	for _, name := range managers {
		if !slices.Contains(unique, name) {
			unique = append(unique, name)
		}
	}
	return unique, nil
}
