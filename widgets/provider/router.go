package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"chatomata/widgets"
)

// Routing says which server and model answer to each chat model's name.
type Routing struct {
	// Providers are the servers; nil ones are skipped. The first takes every
	// name that no route sends elsewhere.
	Providers []*Provider
	// Routes are by the name in a file. A key that ends in * matches by prefix,
	// and the longest match wins.
	Routes map[string]Route
	// Default stands for the name when a file gives none.
	Default string
	// Override replaces every name before it is routed. It is CHATOMATA_MODEL.
	Override string
}

// Route is where a name leads. An empty field keeps the first provider, or the name.
type Route struct {
	Provider string `yaml:"provider" json:"provider,omitempty"`
	Model    string `yaml:"model" json:"model,omitempty"`
}

// Router sends chat requests where their model's name leads. A nil *Router has
// no provider.
type Router struct {
	routing Routing
	byName  map[string]*Provider
}

const (
	maxModelName = 256
	// maxNamesShown is the most models that an error lists.
	maxNamesShown = 60
)

// NewRouter checks that every route leads to a provider.
func NewRouter(routing Routing) (*Router, error) {
	routing.Override, routing.Default = strings.TrimSpace(routing.Override), strings.TrimSpace(routing.Default)
	byName := map[string]*Provider{}
	for _, p := range routing.Providers {
		if p == nil {
			continue
		}
		if byName[p.Name()] != nil {
			return nil, fmt.Errorf("two providers are named %q", p.Name())
		}
		byName[p.Name()] = p
	}
	names := slices.Sorted(maps.Keys(byName))
	byName[""] = cmp.Or(routing.Providers...)
	for name, route := range routing.Routes {
		if _, ok := byName[route.Provider]; !ok {
			return nil, fmt.Errorf("model %q is routed to provider %q, but the providers are %q", name, route.Provider, names)
		}
	}
	return &Router{routing, byName}, nil
}

// Default returns the first provider, or nil if there is none.
func (r *Router) Default() *Provider {
	if r == nil {
		return nil
	}
	return r.byName[""]
}

// resolve gives a name's server and model, and whether the operator chose that model.
func (r *Router) resolve(asked string) (p *Provider, model string, chosen bool) {
	asked = strings.TrimSpace(asked)
	name := cmp.Or(r.routing.Override, asked, r.routing.Default)
	route, exact := r.routing.Routes[name]
	longest := -1
	for key, candidate := range r.routing.Routes {
		if prefix, wild := strings.CutSuffix(key, "*"); !exact && wild && len(prefix) > longest && strings.HasPrefix(name, prefix) {
			route, longest = candidate, len(prefix)
		}
	}
	if r.routing.Override != "" && !exact {
		route.Model = "" // a catch-all for the names in files does not undo the override
	}
	return r.byName[route.Provider], cmp.Or(route.Model, name), route.Model != "" || r.routing.Override != "" || name != asked
}

// Chat sends a request to its model.
func (r *Router) Chat(ctx context.Context, request ChatRequest) (*ChatAnswer, error) {
	if r.Default() == nil {
		return nil, notConfigured(ctx)
	}
	if len(request.Model) > maxModelName {
		return nil, fmt.Errorf("a model's name can have at most %d bytes", maxModelName)
	}
	p, name, chosen := r.resolve(request.Model)
	pick := func(listed []string) string {
		if chosen {
			return name
		}
		return current(name, listed)
	}
	listed, _ := p.listing.last()
	if !chosen && retiredClaude.MatchString(name) {
		listed = p.listed(ctx)
	}

	request.Model = pick(listed)
	answer, err := p.chat(ctx, &request)
	if lacksModel(err) {
		if other := pick(p.listed(ctx)); other != request.Model {
			request.Model = other
			answer, err = p.chat(ctx, &request)
		}
	}
	if lacksModel(err) {
		err = p.advise(ctx, err, request.Model, chosen)
	}
	return answer, err
}

// advise says what to do about a model that the server lacks.
func (p *Provider) advise(ctx context.Context, err error, model string, chosen bool) error {
	if p.config.Tenants {
		return advised{err, advice(model, "the provider's model", p.listed(ctx)), model}
	}
	cause := fmt.Sprintf("the operator's model server lacks the model %q: ask them which to name, or give the bot a provider of its own", model)
	if chosen {
		cause = "the operator's model server lacks the model that they chose for this task"
	}
	return widgets.Withhold(ctx, advised{err, advice(model, "CHATOMATA_MODEL", p.listed(ctx)), model}, cause)
}

func lacksModel(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && (failure.UnknownModel() || failure.Status == http.StatusNotFound)
}

func advice(model, setting string, listed []string) string {
	if len(listed) == 0 {
		return fmt.Sprintf("model %q was asked for, and the server lists none: check its URL, which usually ends in /v1, and set %s to a model that it has", model, setting)
	}
	names := strings.Join(listed[:min(len(listed), maxNamesShown)], ", ")
	if len(listed) > maxNamesShown {
		names += fmt.Sprintf(" and %d more", len(listed)-maxNamesShown)
	}
	return fmt.Sprintf("in place of %q, set %s to one of the server's models: %s", model, setting, names)
}
