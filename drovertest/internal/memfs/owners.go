package memfs

import (
	"strconv"
	"strings"
)

// owners names the users and groups of an FS, which is locked meanwhile.
type owners interface {
	// id returns the number that a name stands for.
	id(database, name string) (int, bool)
	// name returns "" for a number that has none.
	name(database string, id int) string
}

// The databases.
const (
	users  = "/etc/passwd"
	groups = "/etc/group"
)

// anyOwners gives each new name the next free id, whether it is a user's or a group's.
type anyOwners map[string]int

func (o anyOwners) id(_, name string) (int, bool) {
	if id, err := strconv.Atoi(name); err == nil {
		return id, true
	}
	if _, known := o[name]; !known {
		o[name] = 999 + len(o)
	}
	return o[name], true
}

func (o anyOwners) name(_ string, id int) string {
	for name, known := range o {
		if known == id {
			return name
		}
	}
	return ""
}

// listedOwners are those in the FS's own databases.
type listedOwners struct {
	fs *FS
	// tables is by database.
	tables map[string]*ownerTable
}

// An ownerTable is one version of a database. Of two lines with the same name or id, the first counts.
type ownerTable struct {
	source *node
	ids    map[string]int
	names  map[int]string
}

func (o *listedOwners) table(database string) *ownerTable {
	source := o.fs.nodes[database]
	if known := o.tables[database]; known != nil && known.source == source {
		return known
	}
	table := &ownerTable{source: source, ids: map[string]int{}, names: map[int]string{}}
	if source == nil {
		return table
	}
	lines := strings.Split(string(source.data), "\n")
	for i := len(lines) - 1; i >= 0; i-- {
		fields := strings.Split(lines[i], ":")
		if len(fields) < 3 {
			continue
		}
		if id, err := strconv.Atoi(fields[2]); err == nil {
			table.ids[fields[0]] = id
			table.names[id] = fields[0]
		}
	}
	if o.tables == nil {
		o.tables = map[string]*ownerTable{}
	}
	o.tables[database] = table
	return table
}

func (o *listedOwners) id(database, name string) (int, bool) {
	if id, listed := o.table(database).ids[name]; listed {
		return id, true
	}
	id, err := strconv.ParseUint(name, 10, 31)
	return int(id), err == nil
}

func (o *listedOwners) name(database string, id int) string { return o.table(database).names[id] }
