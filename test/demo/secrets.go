package main

func showSourceSecrets(*show) {}
