package action_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/action"
	"github.com/drover/drover/result"
)

func ExampleDefine() {
	type DrainArgs struct {
		Pool  string `arg:"pool,required"`
		Force bool
	}
	drain := action.Define(action.Info{Name: "drain"},
		func(_ context.Context, req *action.Request, in DrainArgs) (result.Outcome, error) {
			return result.Outcome{Changed: true, Msg: fmt.Sprintf("%s left %s (force: %v)", req.Host, in.Pool, in.Force)}, nil
		})

	// The executor does this for a task with Action: drain(...) and Args.
	bound, _ := action.Bind(drain(DrainArgs{Pool: "blue"}), action.Vars{}, map[string]any{"force": "yes"})
	out, _ := bound.Run(context.Background(), &action.Request{Host: "web1"})
	fmt.Println(out.Msg)
	// Output: web1 left blue (force: true)
}

func ExampleGet() {
	vars := action.NewVars(map[string]any{"base": 8000, "app": map[string]any{"port": action.Expr("base + 80")}})
	fmt.Println(action.Get[int](vars, "app", "port"))
	_, err := action.Get[string](vars, "app", "host")
	fmt.Println(errors.Is(err, action.ErrUndefined))
	// Output:
	// 8080 <nil>
	// true
}

func ExampleTemplate() {
	vars := action.NewVars(map[string]any{"name": "web", "said": "{{ name }}"})
	fmt.Println(action.Eval[string](vars, action.Template("{{ name | upper }} said {{ said }}")))
	// Output: WEB said {{ name }} <nil>
}
