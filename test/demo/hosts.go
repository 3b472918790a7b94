package main

func showHosts(*show) {}
