package decode

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/drover/drover/internal/value"
)

type args = map[string]any

type options struct {
	Path    string   `arg:"path,required,alias=dest"`
	State   string   `arg:"state,choices=on|off"`
	Kinds   []string `arg:"kinds,choices=a|b"`
	Bits    int      `arg:"bits,choices=256|512"`
	Port    uint16
	Force   *bool
	Timeout time.Duration
	Env     map[string]int
}

func TestArgumentsAreConverted(t *testing.T) {
	got := options{State: "on", Port: 1}
	require.NoError(t, Args(&got, args{"dest": 7, "kinds": "a,b", "bits": "256", "port": nil, "force": "No", "timeout": 1.5, "env": "x=1"}))
	assert.Equal(t, options{"7", "on", []string{"a", "b"}, 256, 1, new(false), 1500 * time.Millisecond, map[string]int{"x": 1}}, got)
}

func TestEmptyTextIsAChoiceOnlyIfItIsListed(t *testing.T) {
	var got struct {
		Strict  string `arg:"strict,alias=tight,choices=a|b"`
		Lenient string `arg:"lenient,choices=a|b|"`
	}
	assert.EqualError(t, Args(&got, args{"tight": ""}), "value of strict must be one of: a, b")
	assert.NoError(t, Args(&got, args{"strict": nil, "lenient": ""}))
	assert.EqualError(t, Args(&got, args{"lenient": "c"}), "value of lenient must be one of: a, b")
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for want, given := range map[string]args{
		"value of state must be one of: on, off":                        {"state": "dim"},
		"value of kinds must be one of: a, b":                           {"kinds": "a,c"},
		"value of bits must be one of: 256, 512":                        {"bits": 1},
		"argument 'bits': the number is not an integer":                 {"bits": 1.5},
		"argument 'port': the number is not an integer from 0 to 65535": {"port": 65536},
		"argument 'force': the string is not a boolean":                 {"force": "maybe"},
		"argument 'timeout': the number is not a number of seconds":     {"timeout": 1e30},
		"dest and path name the same option; give one":                  {"dest": "a", "path": "b"},
		"unknown options: colour":                                       {"colour": 1},
	} {
		assert.EqualError(t, Args(&options{Path: "p"}, given), want)
	}
	assert.EqualError(t, Args(&options{}, nil), "missing required arguments: path")
	assert.EqualError(t, Args(&struct {
		Name string `arg:"name,needed"`
	}{}, nil), `the arg tag of name has the unknown option "needed"`)
}

func TestArgumentsNeverChangeWhatHostsShare(t *testing.T) {
	shared := &options{Path: "shared", State: "on"}
	own := shared
	require.NoError(t, Args(&own, args{"path": "own"}))
	assert.Equal(t, options{Path: "own", State: "on"}, *own)
	assert.Equal(t, "shared", shared.Path)

	sharedMap := args{"a": 1, "b": 1}
	ownMap := sharedMap
	require.NoError(t, Args(&ownMap, args{"b": 2}))
	assert.Equal(t, args{"a": 1, "b": 2}, ownMap)
	assert.Equal(t, args{"a": 1, "b": 1}, sharedMap)
}

func TestDataComesBackAsItWent(t *testing.T) {
	type (
		Label  string
		report struct {
			Label
			Old     string `arg:"from" json:"previous"`
			New     string `arg:"to"`
			UserIDs []uint64
			Took    time.Duration
			When    time.Time
			Body    []byte
		}
	)
	want := report{"l", "1", "2", []uint64{1 << 63}, 3 * time.Millisecond, time.Unix(1, 5).UTC(), []byte("text")}
	got, err := As[report](value.Of(value.Plain(value.Of(want))))
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestErrorsQuoteNoValue(t *testing.T) {
	type login struct{ User, Password string }
	type fields struct {
		Count int
		Size  uint
		Ratio float64
		Force bool
		Wait  time.Duration
		When  time.Time
		Names []string
		Env   map[string]string
		Out   fmt.Stringer
		State string `arg:"state,choices=on|off"`
	}
	for _, field := range Fields(reflect.TypeFor[fields]()) {
		refusals := 0
		for _, v := range []any{"hunter2", []any{"hunter2"}, value.NewDict("password", "hunter2"), login{"me", "hunter2"}} {
			if err := Args(&fields{}, args{field.Name: v}); err != nil {
				refusals++
				assert.NotContains(t, err.Error(), "hunter2")
			}
		}
		assert.NotZero(t, refusals, field.Name)
	}
}
