#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace roced::test {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

}  // namespace roced::test
