//! Chow-Liu forests and their extension to graphs of high girth.
