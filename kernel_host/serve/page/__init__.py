"""The page that `serve` shows, which is also the task pane in Word. `static/` is sent to the browser as it is."""
