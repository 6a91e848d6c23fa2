<?php

declare(strict_types=1);

namespace App\Message;

final class SendInvoice extends ShopMessage
{
}
