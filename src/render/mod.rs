//! Records, trees and errors as text for people and for other programs.
