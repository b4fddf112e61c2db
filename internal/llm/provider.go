package llm

// A provider is a preset for one service.
type provider struct {
	name        string
	baseURL     string
	wire        string
	keyVariable string
	model       string // the default, where one is sure to exist
	local       bool   // the user's own server: it needs no key, and its only model is the default
}

const (
	echoProvider = "echo"
	ownKey       = "MUSE_API_KEY" // for a server that has no preset
)

// providers is in the order in which keys are looked for.
var providers = []provider{
	{name: "meta", baseURL: "https://api.meta.ai/v1", wire: wireResponses, keyVariable: "META_API_KEY", model: museSpark},
	{name: "openai", baseURL: "https://api.openai.com/v1", wire: wireResponses, keyVariable: "OPENAI_API_KEY"},
	{name: "anthropic", baseURL: "https://api.anthropic.com/v1", wire: wireChat, keyVariable: "ANTHROPIC_API_KEY"},
	{name: "gemini", baseURL: "https://generativelanguage.googleapis.com/v1beta/openai", wire: wireChat, keyVariable: "GEMINI_API_KEY"},
	{name: "openrouter", baseURL: "https://openrouter.ai/api/v1", wire: wireChat, keyVariable: "OPENROUTER_API_KEY"},
	{name: "ollama", baseURL: "http://127.0.0.1:11434/v1", wire: wireChat, local: true},
	{name: "llamacpp", baseURL: "http://127.0.0.1:8080/v1", wire: wireChat, local: true},
	{name: echoProvider, wire: wireChat, model: echoProvider},
}

// custom stands for a server that is known only by --base-url.
var custom = provider{name: Custom, wire: wireChat, keyVariable: ownKey, local: true}

// Providers lists the names that --provider takes.
func Providers() []string {
	var names []string
	for _, p := range providers {
		names = append(names, p.name)
	}
	return names
}

// KeyVariables lists every environment variable that can hold a key.
func KeyVariables() []string { return append(providerKeyVariables(), ownKey) }

func providerKeyVariables() []string {
	var names []string
	for _, p := range providers {
		if p.keyVariable != "" {
			names = append(names, p.keyVariable)
		}
	}
	return names
}

// Info describes the model behind a Client.
type Info struct {
	Provider, Model, Wire string
	ContextWindow         int    // in tokens; 0 if unknown
	Price                 *Price // nil if unknown
}

const museSpark = "muse-spark-1.2"

// withFacts adds what is published about the model. A price holds only at the provider that set it.
func (i Info) withFacts() Info {
	if i.Model == museSpark {
		i.ContextWindow = 1 << 20
		if i.Provider == "meta" {
			i.Price = &Price{Input: 1.25, Cached: 0.15, Output: 4.25}
		}
	}
	return i
}
