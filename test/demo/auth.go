package main

func showAuth(*show) {}
