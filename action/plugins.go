package action

import "context"

// A TemplateFunc is a Jinja filter or test. args[0] is the subject. Arguments are the
// function's own, and made of maps, slices and scalars. Text that it returns is
// literal. It is called concurrently, and a panic is its error.
type TemplateFunc func(args []any, options map[string]any) (any, error)

// A Lookup is a lookup plugin, for lookup(), query() and with_ loops. Its arguments
// and results are as for a [TemplateFunc]; v has the task's variables.
type Lookup func(ctx context.Context, v Vars, terms []any, options map[string]any) ([]any, error)
