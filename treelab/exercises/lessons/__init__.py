"""The answers: a module per lesson, each defining `lesson`. Try the exercises before you look."""
