"""A full-screen window with one dot."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rtbene_ros.errors import RtbeneError

Dot = tuple[float, float]  # shares of the screen's width and height
Show = Callable[[Dot, float, str], None]  # a dot, how far its look has got from 0 to 1, and a hint


@contextmanager
def dot_window() -> Iterator[Show]:
    """Escape, or closing it, interrupts whoever next shows a dot."""
    try:
        import tkinter
    except ImportError as error:
        raise RtbeneError("the window needs Python's tkinter; install python3-tk") from error
    try:
        window = tkinter.Tk(className="rtbene")
    except tkinter.TclError as error:
        raise RtbeneError(f"cannot open a window: {error}") from error
    window.geometry(f"{window.winfo_screenwidth()}x{window.winfo_screenheight()}+0+0")
    window.attributes("-fullscreen", True)
    # Grey, so that the screen lights the face much as it will in use.
    canvas = tkinter.Canvas(window, background="grey60", highlightthickness=0, cursor="none")
    canvas.pack(fill="both", expand=True)
    cancelled = tkinter.BooleanVar(window)
    window.bind("<Escape>", lambda _: cancelled.set(True))
    window.protocol("WM_DELETE_WINDOW", lambda: cancelled.set(True))
    window.focus_force()
    window.update()

    def show(dot: Dot, progress: float, hint: str) -> None:
        width, height = canvas.winfo_width(), canvas.winfo_height()
        x, y, unit = dot[0] * width, dot[1] * height, min(width, height) / 200
        canvas.delete("all")
        for radius, colour in ((unit * (6 - 4 * progress), "white"), (unit, "red")):
            canvas.create_oval(x - radius, y - radius, x + radius, y + radius, fill=colour, width=0)
        canvas.create_text(width / 2, height * 0.6, text=hint, font=("", -round(5 * unit)))
        window.update()
        if cancelled.get():
            raise KeyboardInterrupt

    try:
        yield show
    finally:
        window.destroy()
