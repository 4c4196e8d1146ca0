package builtin

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An option that an action does not hand on to its workings would be accepted and ignored.
func TestEveryOptionReachesTheWorkings(t *testing.T) {
	// Run itself checks or uses the options that are listed.
	const attrs = "Mode Owner Group UnsafeWrites SEUser SERole SEType SELevel "
	const edit = attrs + "Path Create Backup Validate Encoding"
	handsOn(t, Apt.options, "ForceAptGet AutoInstallModuleDeps")
	handsOn(t, BlockInFile.options, edit)
	handsOn(t, Cron.options, "")
	handsOn(t, File.options, attrs)
	handsOn(t, Find.options, "Encoding")
	handsOn(t, GetURL.options, attrs)
	handsOn(t, Group.options, "")
	handsOn(t, LineInFile.options, edit)
	handsOn(t, Replace.options, edit)
	handsOn(t, Service.options, "Use")
	handsOn(t, Sysctl.options, "")
	handsOn(t, SystemdService.options, "")
	handsOn(t, Unarchive.options, attrs+"ListFiles")
	handsOn(t, URI.options, attrs)
	handsOn(t, User.options, "")
	handsOn(t, WaitFor.options, "")
}

// handsOn checks that each field of an action, but for those in the list, changes its options.
func handsOn[Action, Options any](t *testing.T, options func(Action) Options, except string) {
	var zero Action
	for _, field := range reflect.VisibleFields(reflect.TypeOf(zero)) {
		if field.Anonymous || !field.IsExported() || slices.Contains(strings.Fields(except), field.Name) {
			continue
		}
		var a Action
		v := reflect.ValueOf(&a).Elem().FieldByIndex(field.Index)
		v.Set(sample(v.Type()))
		require.False(t, v.IsZero())
		assert.NotEqual(t, options(zero), options(a), "%T.%s", a, field.Name)
	}
}

// sample returns a value of the type that is not zero.
func sample(t reflect.Type) reflect.Value {
	switch t.Kind() {
	case reflect.String:
		return reflect.ValueOf("x").Convert(t)
	case reflect.Bool:
		return reflect.ValueOf(true)
	case reflect.Pointer:
		return reflect.New(t.Elem())
	case reflect.Slice:
		return reflect.MakeSlice(t, 1, 1)
	case reflect.Map:
		return reflect.MakeMap(t)
	case reflect.Interface:
		return reflect.ValueOf(fstest.MapFS{})
	}
	return reflect.ValueOf(1).Convert(t)
}
