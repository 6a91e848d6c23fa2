<?php

declare(strict_types=1);

namespace App;

use DomainException;
use JsonException;
use RuntimeException;
use UnexpectedValueException;

/** The work of a job in either framework. It fails as `$trouble` says, unless SHOP_MENDED is set. */
final class Order
{
    private const TASKS = ['SendInvoice', 'ResizeImage', 'SyncContact'];
    private const REASONS = ['mail', 'card', 'api', 'bug'];
    /** 3, 4 and 5 have no common factor, so each customer meets every class and every reason. */
    private const CUSTOMERS = ['Zoë Müller', 'Acme Ltd', "O'Brien & Sons", 'Globex', 'Initech'];

    public readonly string $customer;

    public function __construct(public readonly int $number, public readonly string $trouble)
    {
        $this->customer = self::CUSTOMERS[$number % count(self::CUSTOMERS)];
    }

    /**
     * @param list<string> $words Each is a trouble, or a number of orders that fail for four reasons.
     * @return iterable<self>
     */
    public static function make(array $words): iterable
    {
        $number = 0;
        foreach ($words as $word) {
            for ($left = is_numeric($word) ? (int) $word : 1; $left > 0; $left--, $number++) {
                yield new self($number, is_numeric($word) ? self::REASONS[$number % count(self::REASONS)] : $word);
            }
        }
    }

    public function task(): string
    {
        return self::TASKS[$this->number % count(self::TASKS)];
    }

    /** Prints a line for each run. */
    public function process(): void
    {
        echo "ran $this->number for $this->customer\n";
        match (getenv('SHOP_MENDED') ? 'none' : $this->trouble) {
            'mail' => throw new RuntimeException(
                sprintf('Mail server 192.0.2.%d:587 timed out after %d ms', $this->number % 250, 3000 + $this->number)
            ),
            'card' => throw new DomainException("Order $this->number has no payment method"),
            'api' => $this->callApi('a secret'),
            'bug' => intdiv($this->number, 0),
            'commands' => throw new RuntimeException("Bad input\r\nuse injected\r\nput 0 0 60 1\r\nx\r\n"),
            'hang' => $this->hang(),
            'slow' => $this->failOnceThereIs((string) getenv('SHOP_SIGNAL')),
            default => null,
        };
    }

    private function callApi(string $token): void
    {
        try {
            json_decode('<html>', flags: JSON_THROW_ON_ERROR);
        } catch (JsonException $cause) {
            $request = vsprintf('%s%s-%s-%s-%s-%s%s%s', str_split(md5("$token $this->number"), 4));
            throw new UnexpectedValueException("Request $request got a bad answer", previous: $cause);
        }
    }

    private function failOnceThereIs(string $file): void
    {
        while (!file_exists($file)) {
            usleep(10_000);
        }
        throw new RuntimeException('Too late');
    }

    private function hang(): void
    {
        sleep(600);
    }
}
