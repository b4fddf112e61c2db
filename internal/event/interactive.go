package event

import "github.com/muse/muse/internal/llm"

// Aside is the spender of a side question, of which only the cost is logged.
const Aside = "btw"

// UserCommand is a shell command that the user ran, for the model to know of.
type UserCommand struct {
	Command string `json:"command"`
	Output  string `json:"output"`
	Failed  bool   `json:"failed,omitempty"`
}

func (UserCommand) Kind() string { return "user_command" }

func (e UserCommand) Message() llm.Message {
	return injected("runtime", "about", "shell", "The user ran a command.\n$ "+e.Command+"\n"+e.Output)
}

// IsObserver tells an observer from the runtime's own spenders.
func IsObserver(spender string) bool { return spender != Agent && spender != Judge && spender != Aside }
