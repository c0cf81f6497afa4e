//go:build profiled

package main

import _ "chatomata/internal/bench/profiled"
