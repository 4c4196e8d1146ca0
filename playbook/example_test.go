package playbook_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing/fstest"

	"github.com/drover/drover"
	"github.com/drover/drover/playbook"
	"github.com/drover/drover/result"
)

func ExampleLoader() {
	ctx := context.Background()
	loader := playbook.Loader{
		FS: fstest.MapFS{ // or an embed.FS; nil reads the disk
			"hosts.ini": {Data: []byte("[web]\nweb1 ansible_connection=local")},
			"site.yml":  {Data: []byte(`[{hosts: web, gather_facts: false, tasks: [debug: {msg: "{{ inventory_hostname | shout }}"}]}]`)},
		},
		Filters: map[string]playbook.Func{
			"shout": func(args []any, _ map[string]any) (any, error) {
				return strings.ToUpper(fmt.Sprint(args[0])) + "!", nil
			},
		},
	}
	inv, err := loader.Inventory(ctx, "hosts.ini")
	if err != nil {
		log.Fatal(err)
	}
	plays, err := loader.Load(ctx, "site.yml")
	if err != nil {
		log.Fatal(err)
	}
	runner := drover.Runner{Callbacks: []result.Handler{
		result.On(func(_ context.Context, e *result.TaskResult) error { _, err := fmt.Println(e.Msg); return err }),
	}}
	if _, err := runner.Run(ctx, inv, plays...); err != nil {
		log.Fatal(err)
	}
	// Output: WEB1!
}
