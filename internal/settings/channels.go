package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Channels holds one bot's channels, by platform.
type Channels map[string]Channel

// Channel holds a platform's settings, by key. The variable for the key
// bot_token of telegram is TELEGRAM_BOT_TOKEN.
type Channel map[string]string

// The keys that mean the same on every platform.
const (
	BotToken = "bot_token"
	// APIURL alone connects nothing.
	APIURL = "api_url"
)

func (s *Settings) readChannels(from Sources) {
	s.loose = Channels{}
	for platform, keys := range from.Platforms {
		s.loose[platform] = Channel{}
		for _, key := range keys {
			if given := from.variable(strings.ToUpper(platform + "_" + key)); given != "" {
				s.loose[platform][key] = given
			}
		}
	}
}

// ChannelsOf returns a bot's channels. The first bot gets those of the
// environment, except any whose token the file gives to another bot.
func (s *Settings) ChannelsOf(bot string, first bool) Channels {
	all := Channels{}
	for platform, loose := range s.loose {
		own, listed := s.Bots[bot][platform]
		channel := Channel{}
		maps.Copy(channel, own)
		holder := s.holderOf(platform, loose[BotToken])
		switch {
		case holder != "" && holder == bot, first && holder == "" && loose.connects():
			maps.Copy(channel, loose)
		case !listed:
			continue
		case loose[APIURL] != "":
			channel[APIURL] = loose[APIURL]
		}
		all[platform] = channel
	}
	return all
}

func (c Channel) connects() bool { return len(c) > 1 || len(c) == 1 && c[APIURL] == "" }

// holderOf returns the bot to which the file gives a token, or "". Only one can have it.
func (s *Settings) holderOf(platform, token string) string {
	for bot, channels := range s.Bots {
		if token != "" && channels[platform][BotToken] == token {
			return bot
		}
	}
	return ""
}

// checkTokens refuses a shared token: each bot would get some of the other's messages.
func (s *Settings) checkTokens() error {
	holders := map[[2]string]string{}
	for _, bot := range slices.Sorted(maps.Keys(s.Bots)) {
		for platform, channel := range s.Bots[bot] {
			token := [2]string{platform, channel[BotToken]}
			if other, taken := holders[token]; taken && channel[BotToken] != "" {
				return fmt.Errorf("%s: the bots %s and %s have the same %s token; each needs its own", s.File, other, bot, platform)
			}
			holders[token] = bot
		}
	}
	return nil
}
