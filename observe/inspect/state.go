package inspect

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/observe/inject"
)

// State is `rnws state`.
var State = op.Define(op.Spec{
	Name:     "state",
	Summary:  "List the app's stores (Redux, Zustand, Query, storage), or read a path",
	Examples: []string{"rnws state", "rnws state redux.cart.items"},
	Help: "A path starts with a store's name, as in redux.cart.ids[0]. An app publishes custom values by putting them, " +
		"or functions that return them, on globalThis.__RNWS_STATE__.",
	Tool: "app_state", Effect: op.Read, Requires: op.Runtime, Timeout: 15 * time.Second, HasAppData: true,
}, runState)

// Dispatch is `rnws state dispatch`.
var Dispatch = op.Define(op.Spec{
	Name:     "state dispatch",
	Summary:  "Send an action or a new value to one of the app's stores",
	Hint:     "to a store",
	Examples: []string{`rnws state dispatch redux '{"type":"cart/clear"}'`},
	Help: `Redux takes an action. Zustand merges the object into its state. TanStack Query takes ` +
		`{"key":[…],"data":…} to set a query's data, or only the key to refetch it. The reply names the paths that changed synchronously.`,
	Tool: "app_change", Action: "dispatch", Effect: op.Act, Requires: op.Runtime, Timeout: 15 * time.Second, HasAppData: true,
}, runDispatch)

type stateInput struct {
	Path  string `json:"path" help:"a store's name and the keys below it; if omitted, the stores are listed" hint:"store.key[0].key" op:"positional"`
	Depth int    `json:"depth" help:"the maximum depth of the value to show" default:"16" min:"1" max:"64" op:"cli"`
}

// Store is a state container in the app.
type Store struct {
	Name            string   `json:"name"`
	Kind            string   `json:"kind"`           // redux, zustand, query, asyncStorage, mmkv or published
	File            string   `json:"file,omitempty"` // the module that exports the store
	Keys            []string `json:"keys"`
	OmittedKeyCount int      `json:"moreKeys,omitempty"`
}

// StateResult contains either the list of stores or the value at a path.
type StateResult struct {
	Stores      []Store         `json:"stores,omitzero"`
	Value       json.RawMessage `json:"value,omitempty"`
	IsTruncated bool            `json:"truncated,omitempty"`
}

func runState(ctx context.Context, env runtimeEnv, input stateInput) (StateResult, error) {
	const maxPathBytes = 1000
	const footerBytes = 700
	path := strings.TrimSpace(input.Path)
	switch {
	case path == "":
		return inject.ListStores[StateResult](ctx, env.Runtime())
	case len(path) > maxPathBytes:
		return StateResult{}, apierror.InvalidInput.New("path is %d bytes long; the limit is %d", len(path), maxPathBytes).WithNext("rnws state")
	}
	reply, err := inject.ReadState(ctx, env.Runtime(), inject.StateQuery{Path: path, MaxDepth: input.Depth, MaxLength: getMaxValueLength(env.Caller(), footerBytes)})
	if err != nil {
		return StateResult{}, err
	}
	reply.Value = env.Runtime().Redactor().JSONAt(reply.Keys, reply.Value) // redact by key, so that reading a secret's path reveals no more than reading its parent
	return StateResult{Value: reply.Value, IsTruncated: reply.IsTruncated}, nil
}

// Text returns the value as JSON, or a line for each store.
func (r StateResult) Text() string {
	switch {
	case r.IsTruncated:
		return string(r.Value) + "\n… parts are left out; read a longer path"
	case r.Value != nil:
		return string(r.Value)
	case len(r.Stores) == 0:
		return "no stores found; export one from its module, or publish a value on globalThis.__RNWS_STATE__"
	}
	var rows [][]string
	for _, store := range r.Stores {
		keys := strings.Join(store.Keys, ", ")
		if store.OmittedKeyCount > 0 {
			keys += fmt.Sprintf(" and %d more", store.OmittedKeyCount)
		}
		rows = append(rows, []string{store.Name, strings.TrimSpace(store.Kind + " " + store.File), keys})
	}
	return textfmt.FormatTable(rows)
}

type dispatchInput struct {
	Store  string `json:"store" help:"the store's name, as rnws state lists it" hint:"store name" op:"positional,required"`
	Change string `json:"change" help:"the change to dispatch, as a JSON object" hint:"JSON: Redux action, Zustand state or Query {key,data}" op:"positional,required"`
}

// DispatchResult lists up to 20 paths whose values changed.
type DispatchResult struct {
	ChangedPaths []string `json:"changed"`
}

func runDispatch(ctx context.Context, env runtimeEnv, input dispatchInput) (DispatchResult, error) {
	if err := validateJSONObject("change", input.Change); err != nil {
		return DispatchResult{}, err
	}
	changedPaths, err := inject.DispatchChange(ctx, env.Runtime(), input.Store, input.Change)
	return DispatchResult{ChangedPaths: changedPaths}, err
}

// Text lists the changed paths.
func (r DispatchResult) Text() string {
	if len(r.ChangedPaths) == 0 {
		return "dispatched, and the state is as it was"
	}
	return "changed " + strings.Join(r.ChangedPaths, ", ")
}
