<?php

declare(strict_types=1);

namespace Haricot;

use Throwable;

/**
 * Writes exceptions as a job's error text. The first line is "Class: message", which the server
 * groups by. Traces have no arguments, since those may be secrets.
 */
final class ErrorText
{
    /** The server drops what comes after this. */
    private const MAX_BYTES = 16 * 1024;
    private const MAX_EXCEPTIONS = 8;
    /** Leaves room for the place and some of the trace, even among the most exceptions. */
    private const MAX_HEADING_BYTES = 1536;
    private const CUT = ' [cut]';

    /** `$others` are further failures of the same attempt. Each exception is followed by its causes. */
    public static function of(Throwable $error, Throwable ...$others): string
    {
        $sections = self::chain('', $error);
        foreach ($others as $other) {
            array_push($sections, ...self::chain('Also failed: ', $other));
        }
        return self::fit(array_slice($sections, 0, self::MAX_EXCEPTIONS));
    }

    /** @return list<string> */
    private static function chain(string $prefix, Throwable $outermost): array
    {
        $sections = [];
        $framesAbove = [];
        for ($error = $outermost; $error && count($sections) < self::MAX_EXCEPTIONS; $error = $error->getPrevious()) {
            $frames = self::frames($error);
            $sections[] = implode("\n", [
                ($sections === [] ? $prefix : 'Caused by: ') . self::heading($error),
                "at {$error->getFile()}:{$error->getLine()}",
                ...self::numbered($frames, $framesAbove),
            ]);
            $framesAbove = $frames;
        }
        return $sections;
    }

    private static function heading(Throwable $error): string
    {
        // Unlike `::class`, this gives an anonymous class a name without a NUL and a path.
        $class = get_debug_type($error);
        $message = trim($error->getMessage());
        return self::cut($message === '' ? $class : "$class: $message", self::MAX_HEADING_BYTES);
    }

    /** @return list<string> */
    private static function frames(Throwable $error): array
    {
        $frames = [];
        foreach ($error->getTrace() as $frame) {
            $place = isset($frame['file'], $frame['line']) ? "{$frame['file']}({$frame['line']})" : '[internal]';
            $class = explode("\0", $frame['class'] ?? '')[0];
            $frames[] = "$place: $class" . ($frame['type'] ?? '') . ($frame['function'] ?? '') . '()';
        }
        return $frames;
    }

    /**
     * Numbers the frames, and leaves out the outer ones that the exception above has too.
     *
     * @param list<string> $frames
     * @param list<string> $above
     * @return list<string>
     */
    private static function numbered(array $frames, array $above): array
    {
        for ($shared = 0; $frames !== [] && end($frames) === array_pop($above); $shared++) {
            array_pop($frames);
        }
        $lines = [];
        foreach ($frames as $number => $frame) {
            $lines[] = "#$number $frame";
        }
        return $shared === 0 ? $lines : [...$lines, "... $shared more, as above"];
    }

    /**
     * Cuts the longest sections, so that one deep trace does not push out the causes below it.
     *
     * @param list<string> $sections
     */
    private static function fit(array $sections): string
    {
        $separator = "\n\n";
        $room = self::MAX_BYTES - strlen($separator) * count($sections);
        $lengths = array_map(strlen(...), $sections);
        asort($lengths);
        $left = count($sections);
        foreach (array_keys($lengths) as $index) {
            $sections[$index] = self::cut($sections[$index], intdiv($room, $left--));
            $room -= strlen($sections[$index]);
        }
        return implode($separator, $sections);
    }

    private static function cut(string $text, int $maxBytes): string
    {
        if (strlen($text) <= $maxBytes) {
            return $text;
        }
        // Not within a UTF-8 character, which has up to three bytes of the form 10xxxxxx.
        $length = $maxBytes - strlen(self::CUT);
        for ($steps = 0; $steps < 3 && (ord($text[$length]) & 0xC0) === 0x80; $steps++) {
            $length--;
        }
        return substr($text, 0, $length) . self::CUT;
    }
}
